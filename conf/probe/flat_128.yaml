kind: array
elements: 128
pitch: 300.0e-6
width: 270.0e-6
height: 5.0e-3
elevation_focus: null
carrier: {frequency: 5.13e+6, bandwidth: 0.6}  # for the pulse; one way, at -6 dB
