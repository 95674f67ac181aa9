"""Stored corpora."""
