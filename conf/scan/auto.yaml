kind: auto  # covers the scatterers, in the shape that suits the probe and the sequence
