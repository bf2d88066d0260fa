defaults:
  - impulse
  - _self_

drive:
  kind: sampled
  samples: [0, 1, 1, 1, 0, -1, -1, -1, 0]
  sampling_frequency: 40.0e+6
