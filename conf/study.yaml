# What the experiments on speckle realizations share.
defaults:
  - sequence: synthetic_aperture
  - medium: tissue
  - noise: band_pass
  - executor: local
  - _self_

seed: 0
store: outputs/store
tolerance_db: -50
sampling_frequency: null  # four times the pulse's centre frequency, or more if its band needs it
