# @package _global_
defaults:
  - /ensemble
  - /probe: flat_128
  - /pulse: impulse
  - /phantom: speckle
  - /scan: center
  - _self_

probe: {elements: 8}
phantom: {x: [-2.0e-3, 2.0e-3], z: [17.0e-3, 23.0e-3], density: 2.0e+9}
realizations: 8
snr_db: [0, 6]
pause: 0
