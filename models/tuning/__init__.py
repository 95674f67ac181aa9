"""The checkpoints of fine-tuning runs."""
