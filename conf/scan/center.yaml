kind: linear
x: {start: -2.0e-3, stop: 2.0e-3, points: 40}
z: {start: 17.0e-3, stop: 23.0e-3, points: 96}
