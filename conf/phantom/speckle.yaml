kind: speckle
x: [-10.0e-3, 10.0e-3]
y: [-2.5e-3, 2.5e-3]
z: [14.0e-3, 26.0e-3]
lesions: []
wires: []
gradient_db_per_m: [0, 0, 0]
image: null  # a picture to stretch over x and z
image_range_db: 60
density: null  # per cubic metre; null puts per_cell scatterers in a resolution cell at f_number
per_cell: 75
f_number: 1.5
