"""Reports, comparisons and timeline analysis for launchbench. The commands are the interface."""

__version__ = "0.2.0"
