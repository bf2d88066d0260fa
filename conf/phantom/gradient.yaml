defaults:
  - speckle
  - _self_

y: [0, 0]
gradient_db_per_m: [-1800, 0, 0]
