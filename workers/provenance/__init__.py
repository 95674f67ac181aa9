"""Runs that reproduce a chain of runs and compare the results."""
