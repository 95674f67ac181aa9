"""Runs: their list, their progress and their record."""
