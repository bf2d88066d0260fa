"""C, CNR and gCNR of images that were made elsewhere."""
