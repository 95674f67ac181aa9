"""Checks on the runs in a project bundle, which need the table of run kinds."""
