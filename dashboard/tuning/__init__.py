"""Start fine-tuning, watch it, and explore its epochs."""
