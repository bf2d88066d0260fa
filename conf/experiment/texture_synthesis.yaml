# @package _global_
# Speckle from circular regions of B-mode images by four methods, and how far each result is from its exemplar.
defaults:
  - /synthesis: [pixel, param, optim, patch]
  - _self_

module: simfw_experiments.texture_synthesis
seed: 0
regions: null  # a table with the columns file, x, y and radius, in pixels; null simulates images
images: null  # an image or a folder of them; null is the table's folder
exemplar_size: 64
output_size: 128
features: null  # an earlier run's features.npz, for distances on its scale; null learns from these exemplars
