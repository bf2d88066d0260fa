# The pitch is one wavelength at 5.2 MHz.
defaults:
  - flat_128
  - _self_

pitch: 296.154e-6
width: 266.154e-6
