"""Stored embeddings, mapper graphs and projections."""
