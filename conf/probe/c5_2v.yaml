# Verasonics C5-2v, a convex array, from getparam in PyMUST 0.1.9.
kind: array
elements: 128
pitch: 508.0e-6
width: 460.0e-6
height: 13.5e-3
elevation_focus: 60.0e-3
radius: 49.57e-3
carrier: {kind: band_pass, frequency: 3.57e+6, bandwidth: 0.79}  # for the pulse; round trip, at -6 dB
