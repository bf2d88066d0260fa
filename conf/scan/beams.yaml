kind: beams  # for recordings of focused lines: from the first beam to the last
lines: 4  # per transmit
z: {start: 7.0e-3, stop: 25.0e-3, points: 768}
