"""Runs: each row is a job, a cache entry and a provenance record."""
