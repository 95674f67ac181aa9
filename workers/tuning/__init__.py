"""Runs that fine-tune a model, and apply it."""
