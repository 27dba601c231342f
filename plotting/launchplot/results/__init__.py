"""Reads launchbench's result files into typed values."""

from launchplot.results.inputs import load_run
from launchplot.results.model import (
    Fact,
    Family,
    Finding,
    Gpu,
    Measurement,
    Metric,
    Run,
    RunWarning,
    Verdict,
)

__all__ = [
    "Fact",
    "Family",
    "Finding",
    "Gpu",
    "Measurement",
    "Metric",
    "Run",
    "RunWarning",
    "Verdict",
    "load_run",
]
