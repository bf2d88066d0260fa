# A deep plane, for convex and phased arrays.
defaults:
  - speckle
  - _self_

x: [-70.0e-3, 70.0e-3]
y: [0, 0]
z: [8.0e-3, 120.0e-3]
per_cell: 15
f_number: 3
lesions:
  - {kind: cylinder, x: -20.0e-3, z: 60.0e-3, radius: 10.0e-3, contrast_db: null}
  - {kind: cylinder, x: 25.0e-3, z: 80.0e-3, radius: 9.0e-3, contrast_db: 10}
wires:
  - {x: 0, z: 30.0e-3, amplitude: 60}
  - {x: 0, z: 55.0e-3, amplitude: 60}
  - {x: 0, z: 80.0e-3, amplitude: 60}
  - {x: 0, z: 105.0e-3, amplitude: 60}
