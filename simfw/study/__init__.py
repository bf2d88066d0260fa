"""The perceptual study: its questionnaires, their server and their statistics."""
