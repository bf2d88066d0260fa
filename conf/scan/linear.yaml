kind: linear
x: {start: -15.0e-3, stop: 15.0e-3, points: 301}
z: {start: 8.0e-3, stop: 40.0e-3, points: 641}
y: null  # an axis here makes a volume
