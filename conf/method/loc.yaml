loc: {kind: loc, kernel_wavelengths: 1}
