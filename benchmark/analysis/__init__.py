"""From stored runs to numbers. Pure functions; accuracies are in percent and differences in points."""
