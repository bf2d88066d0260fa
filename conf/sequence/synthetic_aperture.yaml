kind: synthetic_aperture
