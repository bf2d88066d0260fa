"""The Ultrasound File Format of USTB, through pyuff-ustb."""
