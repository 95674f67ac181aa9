"""Speed and quality targets. Run each as `python -m benchmarks.NAME`."""
