defaults:
  - lossless
  - _self_

attenuation_db_per_m: 50  # 0.5 dB/(cm MHz)
