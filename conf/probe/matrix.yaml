kind: array
elements: 32
pitch: 300.0e-6
width: 270.0e-6
height: 270.0e-6
elevation_focus: null
rows: 32
row_gap: 30.0e-6
mask: null  # zeros and ones, (row, element), as a list or a .npy file
carrier: {frequency: 3.0e+6, bandwidth: 0.6}  # for the pulse; one way, at -6 dB
