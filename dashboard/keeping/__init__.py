"""Storage, bundles, archiving and deleting."""
