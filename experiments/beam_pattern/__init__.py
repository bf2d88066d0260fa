"""The fields of one transmit: its pressure, its pulse-echo response and its spatial impulse response."""
