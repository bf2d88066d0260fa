optim:
  kind: optim
  window: null  # the largest: 32, or less for a small exemplar
  exponent: 0.8
  rounds: 10
