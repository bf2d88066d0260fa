# Verasonics L11-4v, from the probe table (computeTrans) of Verasonics' Vantage software, in which the height is
# an estimate.
kind: array
elements: 128
pitch: 300.0e-6
width: 270.0e-6
height: 5.0e-3
elevation_focus: 20.0e-3
carrier: {kind: band_pass, frequency: 7.24e+6, bandwidth: 0.937}  # for the pulse; round trip, at -6 dB
