"""Runs that explain and verify parts of a mapper graph."""
