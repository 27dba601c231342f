"""What the Python package does before it needs a GPU, and with results that it already has."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import launchbench
from launchbench import _record, _results

RATIO = 5  # Among the native code's units.
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
RELEASED = Path(__file__).parents[2] / "plotting/tests/data/launchbench-0.1.json"


def python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | NO_GPU, capture_output=True, text=True)


def test_importing_loads_no_framework_and_sets_no_handler():
    source = """
import signal, sys
before = [signal.getsignal(number) for number in signal.Signals]
import launchbench
assert before == [signal.getsignal(number) for number in signal.Signals]
print(sorted({"torch", "cupy", "jax", "numpy", "launchplot"} & set(sys.modules)))
"""
    assert python("-c", source).stdout == "[]\n"


@pytest.mark.parametrize(
    "call", ["measure(int)", "compare(int, int)", "find_waits(int)", "no_waits().__enter__()"]
)
def test_without_a_gpu_the_error_names_the_cause(call):
    last_line = python("-c", f"import launchbench; launchbench.{call}").stderr.splitlines()[-1]
    assert last_line.startswith("launchbench.NoGpuError: no usable GPU: no d")


def test_the_frameworks_command_without_a_gpu():
    done = python("-m", "launchbench", "frameworks")
    assert (done.returncode, done.stdout) == (3, "")
    assert "no usable GPU" in done.stderr


async def coroutine():
    pass


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: launchbench.measure(3), TypeError, "Pass the function itself"),
        (lambda: launchbench.measure(coroutine), TypeError, "async"),
        (lambda: launchbench.measure(int, budget=0), ValueError, "budget"),
        (lambda: launchbench.measure(int, budget=float("nan")), ValueError, "budget"),
        (lambda: launchbench.measure(int, name="a\nb"), ValueError, "printable"),
        (lambda: launchbench.measure(int, stream="default"), TypeError, "__cuda_stream__"),
        (lambda: launchbench.measure(int, stream=7), ValueError, "not a stream's handle"),
        (lambda: launchbench.measure(int, device=-1), ValueError, "index"),
        (lambda: launchbench.measure(int, calls=3), ValueError, "calls must be"),
        (lambda: launchbench.find_waits(int, calls=0), ValueError, "calls must be"),
        (lambda: launchbench.expect(launches=-1), ValueError, "launches"),
        (lambda: launchbench.no_waits(allow=[""]), ValueError, "allow"),
        (lambda: launchbench.compare(int, {}), ValueError, "no values"),
        (lambda: launchbench.sweep(int, {"n": [1, 1.0]}), ValueError, "twice"),
        (lambda: launchbench.sweep(int, {"n": [None]}), ValueError, "not a finite number"),
        (lambda: launchbench.sweep(int, {"n": "abc"}), TypeError, "list of values"),
        (lambda: launchbench.save("step.json", []), TypeError, "and then a path"),
        (lambda: launchbench.save([], "step.json"), ValueError, "no results"),
    ],
)
def test_bad_arguments_are_refused_first(call, error, words):
    with pytest.raises(error, match=words):
        call()


def made_up(name, disturbed=(), counts=None, **times):
    """A measurement as the native code would hand it over, with ten repetitions 1 ns apart."""
    header = json.loads(RELEASED.read_text())["context"]["launchbench"] | {"cold_l2": False}
    plain = {"side": 2, "uncertainty": 0, "at_least": False, "is_mean": False, "candidates": 0}
    metrics = [
        plain | {"name": name, "unit": 0, "repetitions": [[time + i - 4.5] for i in range(10)]}
        for name, time in ({"pace": max(times["call"], times["device"])} | times).items()
    ]
    counts = {"launches": 1, "waits": 0, "allocations": 0, "calls": 1200} | (counts or {})
    metrics += [plain | {"name": n, "unit": RATIO, "repetitions": [[c]]} for n, c in counts.items()]
    readings = {"metrics": metrics, "series": {}, "notes": ["<b>"], "note_codes": {}}
    outcome = {
        "name": f"latency/{name}",
        "status": 0,
        "reason": "",
        "readings": readings | {"verdict": None},
        "spent": 1,
        "provenance": {"own": True, "operation": name, "headlines": ["call"], "text_axes": {}},
        "is_void": False,
        "lacks_a_feature": False,
        "disturbed": disturbed,
    }
    record = _record.Record(outcome["name"], header, {"outcome": json.dumps(outcome)})
    return _results.measurement_from(record)


@pytest.fixture
def step():
    return made_up("<step>", call=800, complete=900, device=200)


def test_a_measurement_prints_as_sentences_and_as_a_table(step):
    assert (step.limit, step.speedup_at_most, step.events_net) == ("host", 4, None)
    assert step.call == launchbench.Figure(800, 796.5, 803.5)
    assert str(step).splitlines()[1:4] == [
        "  In a loop, a call takes 800 ns (796 ns to 804 ns).",
        "  A call takes the host 800 ns (796 ns to 804 ns).",
        "  Its work takes the device 200 ns (196 ns to 204 ns).",
    ]
    assert "at most 4.00 times as fast" in str(step)
    assert "1 launch, 0 waits and 0 allocations. It was called 1,200 times." in str(step)
    page = step._repr_html_()
    assert ("&lt;step&gt;" in page, "<b>" in page, "events_net" in page) == (True, False, False)


def test_the_gain_allows_for_a_graph_and_is_given_for_the_waits_alone():
    graphed = made_up("step", call=800, complete=900, device=200, as_graph=100)
    assert graphed.speedup_at_most == 8
    times = {"pace": 800, "call": 800, "complete": 810, "device": 300, "blocked": 400}
    waiting = made_up("step", counts={"waits": 1, "waiting_share": 1}, **times)
    assert "take turns because it waits: without the waits it would run about 2.00" in str(waiting)


def test_a_disturbed_measurements_limit_is_only_probable(step):
    disturbed = made_up("step", ["paused"], call=800, complete=900, device=200)
    assert "The host limits it" in str(step)
    assert "The host probably limits it" in str(disturbed)


def test_save_writes_an_ordinary_file(step, tmp_path, validate):
    path = tmp_path / "new folder/step.json"
    launchbench.save([step, [made_up("other", call=1, complete=9, device=5)]], path)
    document = json.loads(path.read_text())
    validate(document)
    assert [each["figures"]["limit"] for each in document["findings"]] == ["host", "device"]
    assert document["measurements"][0]["metrics"]["call"]["headline"] is True


def test_a_save_that_fails_loses_nothing(step, tmp_path):
    path = tmp_path / "step.json"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="2 results are called"):
        launchbench.save([step, step], path)
    with pytest.raises(OSError, match="can't write"):
        launchbench.save(step, path / "step.json")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
