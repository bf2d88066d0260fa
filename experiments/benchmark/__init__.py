"""Time and error of simfw's workloads, beside the fastest peers that run in Python."""
