defaults:
  - speckle
  - _self_

lesions:
  - {kind: cylinder, x: -3.0e-3, z: 20.0e-3, radius: 3.0e-3, contrast_db: null}  # null is anechoic
