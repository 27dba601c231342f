"""Finds what each of the host's calls did: its work, its place, and whether it waited."""
