"""Lineage, the activity log, reviews and exports."""
