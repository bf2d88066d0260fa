kind: local
workers: null  # one per core, as far as the memory goes
