# @package _global_
# The fields of one transmit.
defaults:
  - /acquisition
  - /probe: l7_4
  - /pulse: tone_burst
  - /sequence: focused_lines
  - _self_

module: simfw_experiments.beam_pattern
transmit: null  # the middle one
x: {start: -10.0e-3, stop: 10.0e-3, points: 101}
y: {start: -6.0e-3, stop: 6.0e-3, points: 61}
z: {start: 3.0e-3, stop: 50.0e-3, points: 95}
dynamic_range_db: 50
