"""The stored records and the results directory."""
