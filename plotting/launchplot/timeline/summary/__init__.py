"""Reduces the findings to the figures that are reported, and to a diagnosis."""
