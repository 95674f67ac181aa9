"""Boards: pinning, arranging, sharing and exporting."""
