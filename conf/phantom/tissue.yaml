# A plane, dense enough for a picture.
defaults:
  - speckle
  - _self_

x: [-15.0e-3, 15.0e-3]
y: [0, 0]
z: [8.0e-3, 40.0e-3]
per_cell: 15
lesions:
  - {kind: cylinder, x: -7.0e-3, z: 18.0e-3, radius: 3.0e-3, contrast_db: null}
  - {kind: sphere, x: 7.0e-3, z: 18.0e-3, radius: 3.0e-3, contrast_db: 12}
  - {kind: cylinder, x: -7.0e-3, z: 31.0e-3, radius: 4.0e-3, contrast_db: -12}
wires:
  - {x: 0, z: 13.0e-3, amplitude: 80}
  - {x: 0, z: 24.0e-3, amplitude: 80}
  - {x: 0, z: 35.0e-3, amplitude: 80}
  - {x: 7.0e-3, z: 31.0e-3, amplitude: 80}
