kind: array
elements: 96
pitch: 300.0e-6
width: 270.0e-6
height: [1.0e-3, 1.5e-3, 3.0e-3, 1.5e-3, 1.0e-3]
elevation_focus: 30.0e-3
rows: 5
row_gap: 30.0e-6
radius: null
carrier: {frequency: 5.0e+6, bandwidth: 0.6}  # for the pulse; one way, at -6 dB
