# ATL/Philips L7-4, from the probe table (computeTrans) of Verasonics' Vantage software, in which the height and
# the focus are estimates. Its band, 4 to 7 MHz, is taken as that of the round trip.
kind: array
elements: 128
pitch: 298.0e-6
width: 250.0e-6
height: 7.5e-3
elevation_focus: 25.0e-3
carrier: {kind: band_pass, frequency: 5.5e+6, bandwidth: 0.545}  # for the pulse; round trip, at -6 dB
