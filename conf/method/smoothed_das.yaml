smoothed_das: {kind: smoothed_das, wavelengths: 2}
