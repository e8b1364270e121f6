"""Ours and the reference, side by side: `python -m benchmarks --help`."""
