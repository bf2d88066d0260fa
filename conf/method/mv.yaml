mv: {kind: mv, subarray: 0.5, kernel_wavelengths: 1.5, loading: 0.01, forward_backward: false}
