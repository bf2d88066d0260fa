"""From a composed config to a running experiment, and from bad input to one line."""

import difflib
import importlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, MissingMandatoryValue, OmegaConfBaseException
from pydantic import ValidationError
from yaml import YAMLError

from simfw.parameters import InputError, describe


def run_experiment(config: DictConfig) -> None:
    """Check the config against the ``Settings`` of the module that it names, and call that module's ``run``."""
    folder = Path(HydraConfig.get().runtime.output_dir)
    try:
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        resolved = OmegaConf.to_yaml(values)
        if (name := values.pop("module", None)) is None:
            options = sorted(
                file.name.removesuffix(".yaml") for file in files("simfw_conf").joinpath("experiment").iterdir()
            )
            raise InputError(f"experiment: choose one with experiment=NAME, from {', '.join(options)}")
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            raise InputError(f"module: {error}") from error
        try:
            settings = module.Settings.model_validate(values)
        except ValidationError as error:
            raise InputError(describe(error, values)) from error
        from simfw.runs.folder import RunFolder  # slow to import, so not before the settings are known to be good

        module.run(settings, RunFolder(folder, resolved))
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; this removes it only if the run left nothing


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End with one line, not a traceback, if the cause lies in the input or the machine."""
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise, and not print
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. Finished realizations are kept; the same command resumes.", file=sys.stderr)
        sys.exit(130)
    except (InputError, HydraException, OmegaConfBaseException, YAMLError, OSError, MemoryError) as error:
        sys.exit(f"error: {_one_line(error)}")


def _one_line(error: BaseException) -> str:
    text = str(error)
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        return f"{group}: {name!r} is none of {', '.join(error.options)}"
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key}: it has no default, so give it a value"
    cause = error.__cause__
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) and (
        key := re.match(r"Could not override '(.+)'", text)
    ):
        siblings = list(cause.parent_node or ())
        close = difflib.get_close_matches(str(cause.key), siblings, n=1)
        return f"{key[1]}: there is no such setting" + (f"; did you mean {close[0]}?" if close else "")
    return " ".join(text.split("Config search path")[0].replace("\n\t", " ").split())
