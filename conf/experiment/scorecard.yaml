# @package _global_
# Each method's gCNR against its resolution and its fidelity to the dynamic range.
defaults:
  - /cyst
  - /method: [das, s_das, cf, pcf, gcf, dmas, slsc, mv, eigenspace_mv, compounding]
  - _self_

module: simfw_experiments.scorecard
realizations: 20
snr_db: [-12, 0]
gcnr_bins: null  # the estimator based on ranks, which no change of dynamic range moves
smoothing_wavelengths: [0.25, 0.5, 0.75, 1, 1.5, 2, 3]
point:
  x: 0
  z: 20.0e-3
  snr_db: 30
  scan:
    x: {start: -2.5e-3, stop: 2.5e-3, points: 401}
    z: {start: 18.0e-3, stop: 22.0e-3, points: 201}
gradients:
  lateral:
    db_per_m: [-1800, 0]
    realizations: 2
    scan:
      x: {start: -12.0e-3, stop: 12.0e-3, points: 161}
      z: {start: 17.0e-3, stop: 23.0e-3, points: 301}
  axial:
    db_per_m: [0, -1800]
    realizations: 2
    scan:
      x: {start: -3.0e-3, stop: 3.0e-3, points: 41}
      z: {start: 12.0e-3, stop: 36.0e-3, points: 1201}
