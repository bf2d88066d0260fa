defaults:
  - _self_
  - experiment: null
  - launcher: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

dry_run: false  # true prints the tasks and their cost, and writes nothing

hydra:
  run:
    dir: outputs/${hydra.runtime.choices.experiment}/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/${hydra.runtime.choices.experiment}/${now:%Y-%m-%d_%H-%M-%S_%f}
  # A run writes its config with its results, so that a refused one overwrites nothing.
  output_subdir: null
  job:
    name: simfw
  callbacks:
    simfw: {_target_: simfw.runs.sweeps.launches.Launches, resume: false, turns: null}
  help:
    app_name: simfw
    template: |
      python -m simfw experiment=NAME [GROUP=OPTION ...] [KEY=VALUE ...] [--config-dir FOLDER]
      python -m simfw -m experiment=NAME KEY=VALUE,VALUE ... [launcher=OPTION]     a sweep
      python -m simfw plot|rerun|resume|store|study --help                         other commands

      Groups and their options:

      $APP_CONFIG_GROUPS
      Lengths are in metres and frequencies in hertz. hydra.run.dir=DIR chooses the run folder.
      Settings (name an experiment to list them):

      $CONFIG
