"""Bringing a corpus in and embedding it."""
