kind: focused_beams
angles: {start: -0.7, stop: 0.7, points: 101}
focus: 30.0e-3
elevations: 0
window: rectangular
