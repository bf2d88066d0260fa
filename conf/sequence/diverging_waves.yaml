kind: diverging_waves
angles: [-0.4, -0.2, 0.0, 0.2, 0.4]
distance: 20.0e-3
elevations: 0
window: rectangular
