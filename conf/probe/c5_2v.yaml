# Verasonics C5-2v, a convex array, from getparam in PyMUST 0.1.9.
# Its round-trip bandwidth of 79 % is multiplied by √2 for one way.
kind: array
elements: 128
pitch: 508.0e-6
width: 460.0e-6
height: 13.5e-3
elevation_focus: 60.0e-3
radius: 49.57e-3
carrier: {frequency: 3.57e+6, bandwidth: 1.117}  # for the pulse; one way, at -6 dB
