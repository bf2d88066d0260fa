kind: file
path: ???  # CSV, .npz or .mat
unit: null  # m, cm, mm or um; null is that of the header, or metres
