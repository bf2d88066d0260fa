defaults:
  - flat_128
  - _self_

elevation_focus: 20.0e-3
