"""Word and sentence vectors from language models."""
