"""Results as `Table` objects, independent of the output format."""
