# @package _global_
# How well each method keeps the statistics of simulated speckle, and how much it copies.
defaults:
  - /acquisition
  - /probe: flat_128
  - /pulse: impulse
  - /sequence: plane_waves
  - /synthesis: [pixel, param, optim, patch]
  - _self_

module: simfw_experiments.texture_fidelity
seed: 0
realizations: 8  # each simulates a source, and an independent image as the yardstick
f_number: 2.0
pixel: 0.1e-3
depth: 22.0e-3  # of the middle of the image
contrast_db: -8  # of the lesion
per_cell: 75  # scatterers in a resolution cell; 75 make fully developed speckle
dynamic_range_db: 60  # synthesis works on 8-bit pictures over this range; null gives it the envelope itself
exemplar_size: 64
output_size: 128
