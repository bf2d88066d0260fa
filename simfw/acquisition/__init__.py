"""The shared vocabulary: probes, pulses, sequences, media, scatterers and channel data."""
