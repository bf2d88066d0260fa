"""The gCNR paper's in silico study: a cyst in speckle, at several SNRs, through several beamformers."""
