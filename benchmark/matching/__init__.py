"""Detection of matching clip pairs and their groups, independent of any split."""
