# @package _global_
# The in silico study of Rodriguez-Molares et al., IEEE TUFFC 2020: Figs. 1-7 and Table I.
defaults:
  - /cyst
  - /method: [das, s_das, cf, pcf, gcf, dmas, slsc]
  - _self_

module: simfw_experiments.cyst_sweep
realizations: 100
snr_db: [-21, -18, -15, -12, -9, -6, -3, 0, 3, 6]
gcnr_bins: 100  # the paper's histograms; null selects the estimator based on ranks
