"""From bad input to one line."""

import difflib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from simfw.parameters import InputError

EXPECTED = (InputError, HydraException, OmegaConfBaseException, YAMLError, OSError, MemoryError)
"""Errors whose cause lies in the input or the machine."""


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End with one line, not a traceback, if the error is expected."""
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise, and not print
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. Finished realizations are kept; the same command resumes.", file=sys.stderr)
        sys.exit(130)
    except EXPECTED as error:
        sys.exit(f"error: {one_line(error)}")


def one_line(error: BaseException) -> str:
    text, cause = str(error), error.__cause__
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        if group == "hydra/launcher" and name in ("joblib", "submitit_local", "submitit_slurm"):
            return f"launcher: {name} is not installed; in simfw's checkout, run pip install '.[cluster]'"
        own = f"; your own is FOLDER/experiment/{name}.yaml, with --config-dir FOLDER" * (group == "experiment")
        return f"{group}: {name!r} is none of {', '.join(error.options)}{own}"
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key}: it has no default, so give it a value"
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) and (
        key := re.match(r"Could not override '(.+)'", text)
    ):
        siblings = list(cause.parent_node or ())
        close = difflib.get_close_matches(str(cause.key), siblings, n=1)
        return f"{key[1]}: there is no such setting" + (f"; did you mean {close[0]}?" if close else "")
    if argument := re.match(r"Ambiguous value for argument '(.+)'", text):
        return f"{argument[1]}: write decimals with a point and a list as [a,b]; to sweep over the values, add -m"
    return " ".join(text.split("Config search path")[0].replace("\n\t", " ").split()) or type(error).__name__
