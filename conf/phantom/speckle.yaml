x: [-10.0e-3, 10.0e-3]
y: [-2.5e-3, 2.5e-3]
z: [14.0e-3, 26.0e-3]
cysts: []
density: null  # per cubic metre; null is what fully developed speckle needs at the F-number below
f_number: 1.5
