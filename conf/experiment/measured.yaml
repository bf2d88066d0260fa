# @package _global_
# Any recording through the methods and the metrics.
defaults:
  - /measurement
  - /scan: auto
  - _self_

regions:  # regions=null gives only the pictures, for a first look
  inside: ???  # such as {kind: disc, x: 0, z: 0.02, radius: 0.002}
  outside: ???
title: A recording
note: Each method's contrast, CNR and gCNR between two regions.
figure: methods
