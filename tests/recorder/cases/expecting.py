"""expect and no_waits."""

import mockcuda as cuda
import pytest

import launchbench


def step():
    for _ in range(3):
        cuda.launch(1000)
    cuda.launch()
    cuda.malloc()
    cuda.item()


def test_the_limits_may_be_reached():
    with launchbench.expect(launches=4, waits=1, allocations=1) as counted:
        step()
    assert counted == launchbench.Counted(launches=4, copies=1, waits=1, allocations=1)


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ({"launches": 3}, r"(?s)3 at \S+: cuda.launch\(1000\).*1 at \S+: cuda.launch\(\)"),
        ({"waits": 0}, r"expecting.py:\d+ waits once: cuda.item\(\)"),
        ({"allocations": 0}, r"1 at \S+expecting.py:\d+: cuda.malloc\(\)"),
    ],
)
def test_past_a_limit_the_lines_with_the_most_come_first(limit, words):
    with pytest.raises(AssertionError, match=words), launchbench.expect(**limit) as counted:
        step()
    assert counted.launches == 4


@pytest.mark.parametrize("text", ["grad_scaler.py", "found_inf"])
def test_allow_excuses_by_any_frames_file_or_function(library, text):
    scaler = library("grad_scaler.py", "def found_inf(): cuda.launch(), cuda.malloc(), cuda.item()")
    with launchbench.expect(waits=0, allocations=0, allow=[text]) as counted:
        scaler.found_inf()
    assert counted.launches == 1
    with pytest.raises(AssertionError) as raised, launchbench.no_waits(allow=[text]):
        scaler.found_inf()
        cuda.synchronize()
    assert "cuda.synchronize()" in str(raised.value)
    assert "found_inf" not in str(raised.value)


def test_blocks_nest_and_count_only_their_own_time():
    cuda.item()
    with launchbench.expect() as outer:
        cuda.launch()
        with launchbench.no_waits() as inner:
            cuda.launch()
        cuda.item()
    assert (outer.launches, outer.waits, inner.launches, inner.waits) == (2, 1, 1, 0)


def test_the_blocks_own_exception_is_not_hidden():
    with pytest.raises(KeyError), launchbench.no_waits():
        cuda.item()
        raise KeyError


def test_more_calls_than_a_threads_buffer_holds_are_all_counted():
    with launchbench.expect() as counted:
        for _ in range(70_000):
            cuda.launch()
    assert counted.launches == 70_000


def test_results_and_the_current_context_stay_as_they_were():
    cuda.use(1)
    try:
        context, memory = cuda.context(), cuda.malloc()
        with launchbench.expect(waits=1):
            cuda.memset(memory, 1)
            assert cuda.item(memory) == 0x0101010101010101
            assert cuda.context() == context
        assert cuda.context() == context
    finally:
        cuda.use(0)
