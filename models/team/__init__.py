"""People, their credentials, and projects."""
