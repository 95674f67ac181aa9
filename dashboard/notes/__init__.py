"""Notes and findings: threads, search and history."""
