"""The notes of a project."""

from topolens.dashboard.notes import thread

__all__ = ["thread"]
