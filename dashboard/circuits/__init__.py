"""Circuits: the graph, its explorers and tests, and transcoders."""
