"""Compact bilinear deep features: Demir, Sengur, Lu, Amiriparian, Cummins and Schuller."""
