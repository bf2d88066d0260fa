# Verasonics P4-2v, a phased array, from getparam in PyMUST 0.1.9.
# Its round-trip bandwidth of 74 % is multiplied by √2 for one way.
kind: array
elements: 64
pitch: 300.0e-6
width: 250.0e-6
height: 14.0e-3
elevation_focus: 60.0e-3
carrier: {frequency: 2.72e+6, bandwidth: 1.047}  # for the pulse; one way, at -6 dB
