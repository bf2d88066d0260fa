sound_speed: 1540
attenuation_db_per_m: 0  # at 1 MHz
attenuation_exponent: 1
baffle: rigid  # or soft
