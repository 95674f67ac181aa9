"""Runs that bring files in and read them as corpora."""
