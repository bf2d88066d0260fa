# The pitch is one wavelength.
defaults:
  - flat_128
  - _self_

pitch: 296.154e-6
width: 266.154e-6
carrier: {frequency: 5.2e+6}
