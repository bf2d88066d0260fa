slsc: {kind: slsc, lags: 14, kernel_wavelengths: 1}
