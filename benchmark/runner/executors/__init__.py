"""Executors run planned jobs, in local worker processes or on Slurm."""
