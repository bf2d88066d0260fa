kind: plane_waves
angles: [-0.2, -0.1, 0.0, 0.1, 0.2]  # radians; or {start, stop, points}
elevations: 0
window: rectangular
