impulse_response: {kind: gaussian, frequency: 5.13e6, bandwidth: 0.6}  # one way, at -6 dB
drive: {kind: impulse}
