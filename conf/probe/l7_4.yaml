# ATL/Philips L7-4, from the probe table (computeTrans) of Verasonics' Vantage software, in which the height and
# the focus are estimates. Its band of 4 to 7 MHz is taken as round-trip, and multiplied by √2 for one way.
kind: array
elements: 128
pitch: 298.0e-6
width: 250.0e-6
height: 7.5e-3
elevation_focus: 25.0e-3
carrier: {frequency: 5.208e+6, bandwidth: 0.815}  # for the pulse; one way, at -6 dB
