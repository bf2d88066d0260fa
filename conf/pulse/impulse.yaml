impulse_response:
  kind: gaussian
  frequency: ${probe.carrier.frequency}
  bandwidth: ${probe.carrier.bandwidth}
drive: {kind: impulse}
