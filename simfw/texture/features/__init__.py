"""The features of section 2.3 of Mattausch et al. They take float images on the grey scale 0 to 255."""
