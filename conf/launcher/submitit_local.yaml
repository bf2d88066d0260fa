# @package _global_
# A rehearsal of submitit_slurm on this machine. The jobs start at once, and take turns on the cores.
defaults:
  - override /hydra/launcher: submitit_local

hydra:
  launcher:
    cpus_per_task: null  # an equal share
    timeout_min: 525600  # waiting for a turn counts too
