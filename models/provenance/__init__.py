"""Where results came from, who did what, and who has checked it."""
