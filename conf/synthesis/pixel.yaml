pixel:
  kind: pixel
  window: null  # 11, or less for a small exemplar
  tolerance: 0.1
