"""From channel data to images: noise, scans, apertures, focusing and the methods."""
