eigenspace_mv:
  {kind: eigenspace_mv, subarray: 0.5, kernel_wavelengths: 1.5, loading: 0.01, forward_backward: false, threshold: 0.5}
