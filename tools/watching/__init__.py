"""The cases of watch_accuracy.py."""
