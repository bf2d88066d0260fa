from .capon import minimum_variance as minimum_variance
from .sums import energy as energy
from .sums import phasor_sum as phasor_sum
from .sums import root_products as root_products
from .sums import short_lag_sum as short_lag_sum
