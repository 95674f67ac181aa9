"""Run kinds, and the processes that execute them. Only modules named by `Kind.execute` may import torch."""
