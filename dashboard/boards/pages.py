"""The list of a project's boards, and one board."""

from topolens.dashboard.boards import pinning

__all__ = ["pinning"]
