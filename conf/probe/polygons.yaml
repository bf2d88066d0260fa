# Two triangles that make one element, and a rectangle that makes another.
kind: polygons
vertices:
  - [[-3.0e-3, -2.0e-3, 0], [-0.2e-3, 0, 0], [-3.0e-3, 0, 0]]
  - [[-3.0e-3, 0, 0], [-0.2e-3, 0, 0], [-3.0e-3, 2.0e-3, 0]]
  - [[0.2e-3, -2.0e-3, 0], [3.0e-3, -2.0e-3, 0], [3.0e-3, 2.0e-3, 0], [0.2e-3, 2.0e-3, 0]]
elements: [0, 0, 1]
weights: null
delays: null
carrier: {frequency: 3.0e+6, bandwidth: 0.6}
