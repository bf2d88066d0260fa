patch:
  kind: patch
  size: null  # 16, or less for a small exemplar
  overlap: null  # half the size
  tolerance: 0.1
  choices: 1  # draw among at least this many of the best blocks; more makes fewer repeats
