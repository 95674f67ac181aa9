"""The mapper workspace."""
