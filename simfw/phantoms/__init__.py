"""Clouds of scatterers."""
