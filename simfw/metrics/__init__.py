"""Regions, and the measures of lesion detectability in Rodriguez-Molares et al., IEEE TUFFC 67(4), 2020."""

from simfw.metrics import theory as theory
