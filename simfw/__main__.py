"""``python -m simfw experiment=NAME [KEY=VALUE ...]``"""

import hydra
from omegaconf import DictConfig

from simfw.runs.command import one_line_errors, run_experiment


@hydra.main(config_path="pkg://simfw_conf", config_name="config", version_base="1.3")
def main(config: DictConfig) -> None:
    with one_line_errors():  # here as well, or Hydra would add a line of its own
        run_experiment(config)


if __name__ == "__main__":
    with one_line_errors():
        main()
