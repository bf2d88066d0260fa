"""The simulator. ``simulate.py`` gives the outline; docs/simulator.md gives the method."""
