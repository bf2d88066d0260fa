"""Speckle from real images: synthesis, features, inpainting and the realism predictor."""
