kind: focused_lines
focus: 25.0e-3
elements: 32
lines: null  # one per element
window: rectangular
