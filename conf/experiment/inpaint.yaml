# @package _global_
# Fill a mask, or each label of a map, with speckle from exemplars. With no input, a simulated sector shows both.
defaults:
  - /synthesis: [param]
  - _self_

module: simfw_experiments.inpaint
seed: 0
image: null  # a mask needs one; under a label map, it stays where a label has no exemplar
frame: null  # of an image with several, from 0
mask: null  # an image whose bright half is filled
labels: null  # an image of whole numbers
regions: null  # the exemplars: a table with x, y and radius; with label for a map, and file if not in the image
apex: null  # [x, y] in pixels, where a sector's beams meet
exemplar_size: 64
match_brightness: true  # false gives the mask the exemplar's own brightness, as labels always have
