"""Speckle from regions of B-mode images, by the four methods of Mattausch et al., and its feature distances."""
