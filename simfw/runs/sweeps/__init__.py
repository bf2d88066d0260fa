"""Sweeps over settings: launching and resuming their jobs, and reading and plotting the results."""
