"""Explanations, their verification, trajectories and LLM settings."""
