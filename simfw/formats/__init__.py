"""Reading what users bring: scatterer files, images and probe presets."""
