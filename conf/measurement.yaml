# What the experiments on recordings share.
defaults:
  - recording: uff
  - _self_
  - probe: null
  - sequence: null
  - method: [das, s_das, cf, pcf, gcf, dmas, slsc]

module: simfw_experiments.measured
probe: null
sequence: null
frames: null  # all; or a list, counted from 0
band: null  # [low, high] in hertz, to filter the channels first
view: null  # {x: [low, high], z: [low, high]} crops the images before they are measured
aperture: {f_number: 1.5, width: null, elements: null, window: rectangular}
own_apertures: {}  # the receive aperture of a method that has another
gcnr_bins: null  # the estimator based on ranks
levels: null  # {variable: NAME, frames: N}: the file has each frame's SNR, and N frames in a row share a level
dynamic_range_db: 60
device: cpu  # cuda is an NVIDIA GPU, and auto takes one if there is one
