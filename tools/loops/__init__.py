"""The cases of loop_accuracy.py."""
