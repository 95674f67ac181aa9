"""Targets: whatever a person can point at."""
