# @package _global_
# Time and error beside PyMUST and ustb, which the extra "benchmark" installs.
defaults:
  - /probe: lens_128
  - /pulse: impulse
  - _self_

module: simfw_experiments.benchmark
seed: 0
tolerance_db: -50
peers: true
repeats: 3  # the fastest counts
scatterers: {dense: 84000, sparse: 2000, peer: 400}
pixels: {x: 256, z: 640}
frames: 8
cyst_sweep_realizations: 100  # 0 leaves it out
