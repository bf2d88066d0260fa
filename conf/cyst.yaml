# The cyst of Rodriguez-Molares et al., IEEE TUFFC 2020, and how they image it.
defaults:
  - ensemble
  - probe: flat_128
  - pulse: square_burst
  - phantom: cyst
  - scan: cyst
  - _self_

aperture: {elements: 45, width: null, f_number: null, window: rectangular}
regions:
  inside: {kind: disc, x: -3.0e-3, z: 20.0e-3, radius: 2.47e-3}
  outside: {kind: rectangle, x: 3.0e-3, z: 20.0e-3, width: 4.378e-3, height: 4.378e-3}
