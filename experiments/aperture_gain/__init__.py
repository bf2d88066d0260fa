"""The gCNR paper's Fig. 10: the power of speckle and of noise against the number of receivers summed."""
