"""Shows the figures: as sentences, in the terminal, as a figure and as a page."""
