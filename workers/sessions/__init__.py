"""Runs that turn a session's results into a token attribute."""
