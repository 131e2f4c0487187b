"""LMCNet, MCNet and their fusion TSCNN-DS: Su, Zhang, Wang and Madani, 2019."""
