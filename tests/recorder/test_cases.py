"""The files in cases/ are tests too, but need a process that has the mock as its driver."""

import sys
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def run_cases(run, tmp_path):
    def run_pytest(*names, env=()):
        options = ["-q", "-pno:cacheprovider", f"--confcutdir={CASES}", f"--basetemp={tmp_path}/t"]
        settings = {"MOCK_CUDA_GPUS": "2", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **dict(env)}
        run(sys.executable, "-m", "pytest", *options, *(CASES / n for n in names), env=settings)

    return run_pytest


def test_counting(run_cases, way_in):
    run_cases("what_waits.py", "finding.py", "expecting.py", "threads.py", env=way_in)


def test_measuring(run_cases):
    run_cases("measuring.py")
