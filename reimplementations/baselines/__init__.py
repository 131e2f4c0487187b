"""Two classical baselines on MFCC statistics."""
