sound_speed: 1540
