defaults:
  - impulse
  - _self_

drive:
  kind: square
  frequency: ${..impulse_response.frequency}
  cycles: 2.5
