"""The statistics of a perceptual study, and the realism predictor."""
