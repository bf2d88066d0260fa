# @package _global_
# A sweep's jobs one after another, each with all cores.
defaults:
  - override /hydra/launcher: basic
