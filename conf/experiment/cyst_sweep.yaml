# @package _global_
# The in silico study of Rodriguez-Molares et al., IEEE TUFFC 2020: Figs. 1-7 and Table I.
defaults:
  - /study
  - /probe: flat_128
  - /pulse: square_burst
  - /phantom: cyst
  - /scan: cyst
  - /method: [das, s_das, cf, pcf, gcf, dmas, slsc]
  - _self_

module: simfw_experiments.cyst_sweep
realizations: 100
snr_db: [-21, -18, -15, -12, -9, -6, -3, 0, 3, 6]
aperture: {elements: 45, width: null, f_number: null, window: rectangular}
regions:
  inside: {kind: disc, x: -3.0e-3, z: 20.0e-3, radius: 2.47e-3}
  outside: {kind: rectangle, x: 3.0e-3, z: 20.0e-3, width: 4.378e-3, height: 4.378e-3}
gcnr_bins: 100  # the paper's histograms; null selects the estimator based on ranks
