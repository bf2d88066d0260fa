"""A recording through the methods and the metrics; also the gCNR paper's in vitro and in vivo studies."""
