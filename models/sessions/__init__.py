"""Annotation sessions: blind answers, their agreement, adjudication and results."""
