"""``python -m simfw experiment=NAME [KEY=VALUE ...]``, or ``python -m simfw COMMAND ...``"""

import importlib
import sys

import hydra
from omegaconf import DictConfig

from simfw.runs.command import one_line_errors, run_experiment

COMMANDS = {"study": "simfw.study.command"}
"""What is not an experiment. Each module has ``main(arguments)``."""


@hydra.main(config_path="pkg://simfw_conf", config_name="config", version_base="1.3")
def main(config: DictConfig) -> None:
    with one_line_errors():  # here as well, or Hydra would add a line of its own
        run_experiment(config)


if __name__ == "__main__":
    with one_line_errors():
        if len(sys.argv) > 1 and sys.argv[1] in COMMANDS:
            importlib.import_module(COMMANDS[sys.argv[1]]).main(sys.argv[2:])
        else:
            main()
