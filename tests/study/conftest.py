import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from scipy import ndimage

from simfw.study.database import Database
from simfw.study.stimuli import read_stimuli

GRAINS = {"faithful": 1.0, "coarser": 1.5, "gritty": 0.55, "smeared": 2.6}  # relative to the reference's


@pytest.fixture(scope="session")
def write_folder():
    """Speckle references, and candidates whose grain is more or less right. Each file names its method."""

    def write(folder, images=11, methods=GRAINS, patch=(128, 128), reference=(420, 560)):
        random = np.random.default_rng(0)

        def save(path, shape, grain):
            field = ndimage.gaussian_filter(random.normal(size=(2, *shape)), (0, grain, 2 * grain))
            envelope, text = np.hypot(*field), PngImagePlugin.PngInfo()
            text.add_text("Comment", path.parent.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray((90 * envelope / envelope.mean()).clip(0, 255).astype(np.uint8)).save(path, pnginfo=text)

        rows = ["name,x,y,radius"]
        for k in range(images):
            save(folder / "references" / f"tissue{k}.png", reference, 1 + k / 10)
            for method, grain in methods.items():
                save(folder / "candidates" / method / f"tissue{k}.png", patch, grain * (1 + k / 10))
            rows.append(f"tissue{k},{60 + k},55,48")
        (folder / "regions.csv").write_text("\n".join(rows))
        return folder

    return write


@pytest.fixture(scope="session")
def folder(write_folder, tmp_path_factory):
    """The paper's size: 11 images and 4 methods."""
    return write_folder(tmp_path_factory.mktemp("paper"))


@pytest.fixture(scope="session")
def small_folder(write_folder, tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("small"), images=4, patch=(64, 64), reference=(120, 130))


@pytest.fixture(scope="session")
def stimuli(small_folder):
    return read_stimuli(small_folder)


@pytest.fixture
def database(stimuli, tmp_path):
    with Database.create(tmp_path / "study.sqlite", stimuli, 3) as study:
        yield study


@pytest.fixture(scope="session")
def background():
    return {"specialization": "radiologist", "lifetime_scans": "more than 1000", "scans_per_week": "12"}


@pytest.fixture
def serve():
    """Starts the real server on a free port. Returns the process and its address."""
    servers = []

    def start(path, port=0):
        command = [sys.executable, "-m", "simfw", "study", "serve", str(path), "--port", str(port)]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        link = server.stdout.readline()
        assert link, server.stderr.read()
        return server, re.search(r"http://127\.0\.0\.1:\d+", link)[0]

    yield start
    for server in servers:
        server.kill()
        assert server.communicate()[1].splitlines()[1:] == []
