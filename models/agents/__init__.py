"""LLM settings and exchanges, the per-token cache, and stored explanations."""
