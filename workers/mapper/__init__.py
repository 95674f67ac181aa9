"""Runs that embed a corpus, and map and project its vectors."""
