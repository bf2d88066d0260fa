"""What the numerical packages share: compilation, vector registers, threads and memory."""
