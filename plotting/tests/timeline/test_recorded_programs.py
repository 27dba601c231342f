"""The traces that tools/timeline_traces.py recorded on an H100, against their measured times.

Their limits are model-labelled: each program is built to have one.
"""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "recorded"
TIMES = json.loads((FOLDER / "times.json").read_text())


@pytest.mark.parametrize("name", TIMES)
def test_the_limit_the_advice_and_the_gains(analyse, gain, name):
    row = TIMES[name]
    result = analyse(FOLDER / name, None, "--untraced-ms", row["untraced_ms"])
    assert result["limit"] == row["limit"]
    assert row["words"] in " ".join(result["advice"] + result["evidence"] + result["notes"])
    assert "a tracer does not explain" not in " ".join(result["notes"])
    for cause, ms in row["without_ms"].items():
        # The share of the time that is left. Where a remedy cost time, none must be promised.
        left = min(ms / row["untraced_ms"], 1)
        assert 1 / gain(result, cause) == pytest.approx(left, abs=0.05)


@pytest.mark.parametrize("name", TIMES)
def test_without_the_untraced_time(analyse, name):
    result = analyse(FOLDER / name)
    assert result["limit"] == TIMES[name]["limit"]
    # These two were traced with Python's calls, and their GPU is about half busy.
    assert result["limit_certain"] == (name not in ("waits.json.gz", "jax_waits.json.gz"))
