# @package _global_
# Fig. 10 of Rodriguez-Molares et al., IEEE TUFFC 2020: what summing receivers does to speckle and noise.
defaults:
  - /ensemble
  - /probe: wavelength_pitch_128
  - /pulse: square_burst
  - /phantom: speckle
  - /scan: center
  - _self_

module: simfw_experiments.aperture_gain
realizations: 20
transmit_elements: 33
