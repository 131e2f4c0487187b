"""A benchmark suite and reproducibility audit for environmental sound classification."""
