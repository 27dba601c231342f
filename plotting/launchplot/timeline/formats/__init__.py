"""Turns a trace file of any format into columns of integers."""
