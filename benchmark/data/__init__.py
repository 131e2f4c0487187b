"""Turns a directory or a table into a `Dataset`: readers, audio decoding, validation, the cache and downloads."""
