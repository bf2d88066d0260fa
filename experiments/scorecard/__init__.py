"""Each method's gCNR, with what it must be read with: its resolution, and its fidelity to the dynamic range."""
