"""Published sound classifiers, rebuilt: one package per paper, on one training loop."""
