"""Mapper graphs of a cloud of vectors. Nothing here imports torch."""
