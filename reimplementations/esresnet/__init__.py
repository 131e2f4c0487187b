"""ESResNet: Guzhov, Raue, Hees and Dengel, 2020."""
