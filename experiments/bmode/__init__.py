"""From any probe, sequence and phantom to a B-mode picture."""
