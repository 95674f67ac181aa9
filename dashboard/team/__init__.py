"""Signing in, people and projects."""
