impulse_response:
  kind: ${oc.select:probe.carrier.kind,gaussian}
  frequency: ${probe.carrier.frequency}
  bandwidth: ${probe.carrier.bandwidth}
drive: {kind: impulse}
