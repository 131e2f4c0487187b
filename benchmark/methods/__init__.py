"""Finding, configuring and loading methods and their pretrained weights."""
