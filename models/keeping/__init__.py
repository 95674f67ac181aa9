"""Moving and keeping projects: bundles, archiving, deleting and backups."""
