"""Filling a mask, or each label of an anatomical map, with speckle from exemplars."""
