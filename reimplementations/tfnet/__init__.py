"""TFNet: Wang, Zou, Chong and Wang, 2019."""
