# @package _global_
# A sweep as a Slurm job array. Each job spreads its realizations over its own cores.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    cpus_per_task: 2
    mem_per_cpu: 2G
    timeout_min: 60
    max_num_timeout: 10  # a job that runs out of time is queued again, and resumes
    partition: null
    account: null
    array_parallelism: 256
