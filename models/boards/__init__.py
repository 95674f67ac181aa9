"""Boards: pinned views, and the links that share them."""
