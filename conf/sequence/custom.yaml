kind: custom
delays: ???  # seconds, (transmit, element) or (element,): a list, or a .npy file
weights: null
waveforms: null
sampling_frequency: null
