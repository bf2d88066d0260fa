# @package _global_
slope: 2.0
seed: 0
realizations: 3
snr_db: [0, 6]
estimator: [das]
table: null
