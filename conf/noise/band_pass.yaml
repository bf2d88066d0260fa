band: [2.0e6, 9.0e6]
covariance: null  # a .npy file with the matrix between receive channels; null is independent noise
