# What the experiments on speckle realizations share.
defaults:
  - acquisition
  - sequence: synthetic_aperture
  - noise: band_pass
  - executor: local
  - _self_

seed: 0
store: outputs/store  # a folder or an fsspec URL; null keeps no channel data
