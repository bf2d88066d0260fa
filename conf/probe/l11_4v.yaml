# Verasonics L11-4v, from the probe table (computeTrans) of Verasonics' Vantage software, in which the height is
# an estimate. Its round-trip bandwidth of 93.7 % is multiplied by √2 for one way.
kind: array
elements: 128
pitch: 300.0e-6
width: 270.0e-6
height: 5.0e-3
elevation_focus: 20.0e-3
carrier: {frequency: 7.24e+6, bandwidth: 1.325}  # for the pulse; one way, at -6 dB
