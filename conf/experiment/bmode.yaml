# @package _global_
# From any probe, sequence and phantom to a picture.
defaults:
  - /acquisition
  - /probe: l7_4
  - /pulse: impulse
  - /sequence: plane_waves
  - /phantom: tissue
  - /scan: auto
  - /method: [das]
  - _self_

module: simfw_experiments.bmode
seed: 0
aperture: {f_number: 1.5, width: null, elements: null, window: hann}
motion: {frames: 1, interval: 1.0e-3, velocity: [0, 0, 0]}
dynamic_range_db: 60
depth_gain: true  # evens out the picture's brightness over depth; results.zarr is without it
