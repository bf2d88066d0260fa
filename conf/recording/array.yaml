# A .mat, .npy or .npz file. Choose a probe and a sequence with it.
kind: array
path: null
url: null  # fetched once, if there is no path
sha256: null
variable: null  # the file's only one; dots lead into structs and cells
axes: ???  # such as [time, receive, transmit, frame], in the order that MATLAB or NumPy shows
pairs: null  # with an axis pair: {transmit: VARIABLE, receive: VARIABLE, first: 1}
sampling_frequency: ???
center_frequency: ???
modulation_frequency: null  # of IQ data
start_time: 0  # of the first sample, from the middle of the first element's pulse
sound_speed: 1540
