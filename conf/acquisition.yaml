# What every simulating experiment has beside its probe, pulse and sequence.
defaults:
  - medium: lossless
  - _self_
  - probe@receive: null

receive: null  # a separate receiving aperture, such as probe@receive=piston
tolerance_db: -50
sampling_frequency: null  # four times the pulse's centre frequency, or more if its band needs it
device: cpu  # cuda is an NVIDIA GPU, and auto takes one if there is one
