"""Runs that trace circuits, test them, label their features and train transcoders."""
