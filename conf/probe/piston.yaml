kind: round
radius: 5.0e-3
focus: null
position: [0, 0, 0]
carrier: {frequency: 3.0e+6, bandwidth: 0.6}
