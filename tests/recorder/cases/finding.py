"""find_waits."""

import itertools
import sys

import mockcuda as cuda
import pytest

import launchbench


def test_it_gives_each_line_in_order_with_its_count(source):
    def step():
        cuda.launch()
        total = cuda.item() + cuda.item()
        cuda.synchronize()
        return total

    waits = launchbench.find_waits(step)
    assert [(source(each), each.count) for each in waits] == [
        ("total = cuda.item() + cuda.item()", 2),
        ("cuda.synchronize()", 1),
    ]
    assert (waits[0].file, waits[0].thread) == (__file__, "MainThread")
    assert [frame.name for frame in waits[0].stack][-2:] == ["step", "item"]
    assert f"{__file__}:{waits[0].line} waits 2 times" in str(waits[0])


def test_a_clean_function_has_none():
    assert launchbench.find_waits(cuda.launch) == []


@pytest.mark.parametrize("period", [2, 8, 20, 50])
def test_a_wait_in_every_nth_call_is_found_with_how_often(source, period):
    numbers = itertools.count(1)

    def step():
        cuda.launch()
        if next(numbers) % period == 0:
            cuda.item()

    (wait,) = launchbench.find_waits(step)
    assert (source(wait), wait.count) == ("cuda.item()", 1)
    assert abs(wait.waiting_calls - wait.calls / period) < 1
    assert f"in {wait.waiting_calls} of {wait.calls} calls" in str(wait)


def test_calls_fixes_the_number_and_set_ups_waits_dont_count():
    made = []

    def set_up():
        made.append("set_up")
        cuda.item()

    assert launchbench.find_waits(lambda: made.append("step"), set_up, calls=7) == []
    assert made == ["set_up", "step"] * (3 + 7)


def test_origins_are_the_librarys_lines_with_their_counts(library, source):
    text = """
        def generate(tokens):
            for _ in range(tokens):
                cuda.driver.cuStreamSynchronize(None)
            cuda.driver.cuCtxSynchronize()
    """
    generation = library("generation.py", text)
    (wait,) = launchbench.find_waits(lambda: generation.generate(5), calls=2)
    assert (wait.file, wait.count) == (__file__, 6)
    assert [(source(each), each.count, each.call) for each in wait.origins] == [
        ("cuda.driver.cuStreamSynchronize(None)", 5, "cuStreamSynchronize"),
        ("cuda.driver.cuCtxSynchronize()", 1, "cuCtxSynchronize"),
    ]
    assert f"generation.py:{wait.origins[0].line} in generate" in str(wait)
    assert wait.origins[1].stack[-1].lineno == wait.origins[1].line


def test_a_wait_in_a_librarys_constructor_is_at_the_callers_line(library, source):
    text = """
        class Scalar:
            def __init__(self):
                cuda.item()
    """
    scalar = library("scalar.py", text).Scalar

    def step():
        return scalar()

    # Once it is warm, Python 3.13 calls a constructor through a frame of its own.
    assert [source(each) for each in launchbench.find_waits(step)] == ["return scalar()"]


def test_what_only_a_first_call_does_is_left_out_or_labelled():
    def load():
        cuda.handle_from(cuda.driver.cuModuleLoadData, b"code")

    first = iter([load])
    assert launchbench.find_waits(lambda: next(first, cuda.launch)()) == []
    with pytest.raises(AssertionError, match="loads a kernel"), launchbench.no_waits():
        load()


def test_a_debuggers_trace_function_sees_every_line():
    seen = []

    def step():
        cuda.item()

    def trace(frame, event, _):
        if frame.f_code is step.__code__ and event == "line":
            seen.append(sys.gettrace())
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        launchbench.find_waits(step, calls=4)
        with launchbench.expect():
            step()
    finally:
        sys.settrace(earlier)
    assert seen == [trace] * (3 + 4 + 1)


def test_the_functions_exception_passes_and_leaves_it_usable():
    with pytest.raises(ZeroDivisionError):
        launchbench.find_waits(lambda: 1 / 0)
    assert len(launchbench.find_waits(cuda.item, calls=1)) == 1


def test_code_that_takes_freed_codes_place_has_its_own_lines():
    for blank_lines in range(1, 30):
        names = {"cuda": cuda}
        exec("def step():\n" + "\n" * blank_lines + "    cuda.item()", names)
        (wait,) = launchbench.find_waits(names.pop("step"), calls=1)
        assert wait.line == blank_lines + 2


@pytest.mark.parametrize("batches", [2, 20])
def test_running_out_of_data_says_after_how_many_calls(batches):
    left = iter(range(batches))
    with pytest.raises(launchbench.OutOfDataError, match=f"after {batches} calls"):
        launchbench.find_waits(lambda: next(left))
