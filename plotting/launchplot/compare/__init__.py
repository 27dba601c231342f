"""Compares runs: pools a folder's, gives each figure a verdict, and says what fails."""
