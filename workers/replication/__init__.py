"""Replicate the papers with the product itself."""
