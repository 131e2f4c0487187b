"""Leak counts and a verdict, from a split and the matching clip pairs of its data set."""
