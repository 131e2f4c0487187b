"""Turns a `RunRequest` into jobs, and jobs into stored runs."""
