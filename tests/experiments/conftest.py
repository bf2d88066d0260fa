import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def command():
    """Runs ``python -m simfw`` in a folder, as a user would."""

    def run(folder, *arguments, check=True):
        done = subprocess.run(
            [sys.executable, "-m", "simfw", *arguments], cwd=folder, capture_output=True, text=True, encoding="utf-8"
        )
        assert not check or (done.returncode, done.stderr) == (0, ""), done.stderr
        return done

    return run
