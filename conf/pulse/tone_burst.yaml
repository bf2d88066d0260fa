defaults:
  - impulse
  - _self_

drive:
  kind: tone_burst
  frequency: ${..impulse_response.frequency}
  cycles: 2
  window: hann
