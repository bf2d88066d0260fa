kind: wires
wires:  # with a length, a wire runs along y
  - {x: 0, z: 12.0e-3}
  - {x: 0, z: 20.0e-3}
  - {x: 0, z: 28.0e-3}
  - {x: -4.0e-3, z: 20.0e-3}
  - {x: 4.0e-3, z: 20.0e-3}
