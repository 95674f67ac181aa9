"""Fine-tune a model to label tokens."""
