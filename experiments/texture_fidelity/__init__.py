"""How well synthesis keeps the known statistics of simulated speckle, beside an independent realization."""
