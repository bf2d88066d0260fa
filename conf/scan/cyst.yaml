kind: linear
x: {start: -6.0e-3, stop: 6.0e-3, points: 128}
z: {start: 17.0e-3, stop: 23.0e-3, points: 320}
