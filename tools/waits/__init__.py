"""The cases of wait_accuracy.py."""
