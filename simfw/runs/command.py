"""``python -m simfw experiment=NAME ...``: Hydra composes the config, and launches a run or a sweep."""

import sys
from contextlib import suppress
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from simfw.runs import config_files
from simfw.runs.errors import one_line_errors
from simfw.runs.experiment import Experiment
from simfw.runs.sweeps.supervision import supervised

_OPTIONS_WITH_A_PATH = ("--config-dir", "-cd", "--config-path", "-cp")


def main(arguments: list[str]) -> None:
    # Hydra takes its options before or after the overrides, but not among them.
    is_override = [
        ("=" in argument or argument.startswith("~")) and argument[0] != "-" and before not in _OPTIONS_WITH_A_PATH
        for before, argument in zip(["", *arguments], arguments, strict=False)
    ]
    is_completion = bool({"-sc", "--shell-completion"} & set(arguments))
    order = sorted(range(len(arguments)), key=lambda position: is_completion or not is_override[position])
    sys.argv[1:] = [arguments[position] for position in order]
    config_files.install()
    with supervised():
        hydra.main(config_path="pkg://simfw_conf", config_name="config", version_base="1.3")(_job)()


def _job(config: DictConfig) -> None:
    context = HydraConfig.get()
    folder = Path(context.runtime.output_dir)
    try:
        if context.mode == RunMode.MULTIRUN:
            from simfw.runs.sweeps.job import run_sweep_job

            run_sweep_job(config, context)
        else:
            with one_line_errors():  # here as well, or Hydra would add a line of its own
                Experiment.load(config, context).run(folder)
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; this removes it only if the run left nothing
