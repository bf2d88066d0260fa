# @package _global_
# The time of each synthesis method and of the features, beside plenoptic where that is installed.
module: simfw_experiments.texture_benchmark
seed: 0
repeats: 3  # the fastest counts
exemplar: null  # an image, whose middle 64 × 64 pixels are used; null simulates one
large_size: 512  # the side of a larger output, to see how the time grows; 0 leaves it out
plenoptic_steps: 50  # of L-BFGS; 0 leaves it out
