defaults:
  - _self_
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  run:
    dir: outputs/${hydra.runtime.choices.experiment}/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/${hydra.runtime.choices.experiment}/${now:%Y-%m-%d_%H-%M-%S_%f}
  # A run writes its config with its results, so that a refused one overwrites nothing.
  output_subdir: null
  job:
    name: simfw
  help:
    app_name: simfw
    template: |
      python -m simfw experiment=NAME [GROUP=OPTION ...] [KEY=VALUE ...]

      Groups and their options:

      $APP_CONFIG_GROUPS
      Lengths are in metres and frequencies in hertz. hydra.run.dir=DIR chooses the run folder.
      Settings (name an experiment to list them):

      $CONFIG
