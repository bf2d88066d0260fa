defaults:
  - speckle
  - _self_

x: [-15.0e-3, 15.0e-3]
y: [0, 0]
z: [8.0e-3, 38.0e-3]
per_cell: 15
image: ???
