defaults:
  - impulse
  - _self_

drive:
  kind: chirp
  frequency: ${..impulse_response.frequency}
  bandwidth: 0.8
  duration: 10.0e-6
  window: tukey25
