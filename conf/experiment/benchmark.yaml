# @package _global_
# Time and error beside PyMUST, eSDIva and ustb, which the extra "benchmark" installs.
defaults:
  - /probe: lens_128
  - /pulse: impulse
  - _self_

module: simfw_experiments.benchmark
seed: 0
tolerance_db: -50
peers: true
methods: true
wide: true  # other frequencies, depths, pulses and sizes
repeats: 3  # the fastest counts
scatterers: {dense: 84000, sparse: 2000, line: 100000, others: 20000, peer: 400}  # others: 0 leaves those out
pixels: {x: 256, z: 640}
frames: 8
cyst_sweep_realizations: 100  # 0 leaves it out
