"""Facts about data sets and published results. No logic."""
