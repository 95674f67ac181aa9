"""Annotation sessions: setting one up, the queue, and the results."""
