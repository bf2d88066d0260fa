defaults:
  - piston
  - _self_

radius: 8.0e-3
focus: 30.0e-3
