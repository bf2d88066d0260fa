# Verasonics P4-2v, a phased array, from getparam in PyMUST 0.1.9.
kind: array
elements: 64
pitch: 300.0e-6
width: 250.0e-6
height: 14.0e-3
elevation_focus: 60.0e-3
carrier: {kind: band_pass, frequency: 2.72e+6, bandwidth: 0.74}  # for the pulse; round trip, at -6 dB
