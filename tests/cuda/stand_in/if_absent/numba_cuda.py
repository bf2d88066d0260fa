"""Only has to be found. numba brings the simulator."""
