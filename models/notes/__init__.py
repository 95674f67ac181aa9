"""Notes and findings on targets, with their history."""
