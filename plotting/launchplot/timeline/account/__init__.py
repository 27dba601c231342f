"""Gives each moment of a GPU's time a cause, and finds what removing a cause would gain."""
