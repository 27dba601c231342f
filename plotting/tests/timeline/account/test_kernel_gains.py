"""Which kernel is worth shortening, and by how much, on synthetic traces."""

import pytest

US, MS = 1000, 1_000_000


@pytest.fixture
def queued(recording):
    """Repeats a turn of kernels, as (name, start, end, stream) in µs, all launched far ahead."""

    def make(period_us, *kernels):
        for turn in range(20):
            for number, (name, start, end, stream) in enumerate(kernels):
                id, at = turn * len(kernels) + number + 1, 3 * US + turn * period_us * US
                recording.call(id * 100, id * 100 + 50, id)
                recording.run(at + start * US, at + end * US, id, name, stream=stream)
        return recording

    return make


def saving(result):
    (remedy,) = (each for each in result["remedies"] if each["cause"] == "kernels")
    return remedy["advice"].split(".")[0].split()[-1], remedy["saves_ns"] / 20 / US


def test_a_dependent_launch_only_waits(queued, analyse, form):
    result = analyse(queued(105, ("product", 0, 100, 7), ("norm", 1, 104, 7)), form)
    assert saving(result) == ("product", pytest.approx(100, rel=0.01))


def test_a_kernel_that_is_hidden_behind_others(queued, analyse, form):
    kernels = ("a", 0, 300, 7), ("b", 300, 600, 7), ("c", 600, 1000, 7), ("exchange", 20, 700, 8)
    assert saving(analyse(queued(1000, *kernels), form)) == ("c", pytest.approx(300, rel=0.01))


def test_a_kernel_that_overlaps_itself(queued, analyse):
    kernels = ("twin", 0, 700, 7), ("twin", 0, 700, 8), ("tail", 700, 1000, 7)
    assert saving(analyse(queued(1000, *kernels))) == ("twin", pytest.approx(700, rel=0.01))


def test_a_hidden_collective_saves_only_what_sticks_out(queued, analyse):
    kernels = ("gemm", 0, 900, 7), ("dpsk::ep::internode::combine", 100, 1000, 8)
    saved = {row["cause"]: row["saves_ns"] for row in analyse(queued(1000, *kernels))["remedies"]}
    assert saved == pytest.approx({"kernels": 2 * MS, "collectives": 2 * MS}, rel=0.01)


def test_the_gain_stops_at_the_hosts_pace(program, analyse, gain):
    result = analyse(program(between=74 * US).launch(100 * US, 300))
    assert gain(result, "kernels") == pytest.approx(100.5 / 80, rel=0.02)


def test_no_kernel_is_named_where_the_host_is_as_slow(program, analyse, gain):
    result = analyse(program(between=94 * US).launch(85 * US, 300))
    assert (result["limit"], gain(result, "kernels")) == ("kernels", 1)
    assert "No one kernel is worth shortening" in " ".join(result["evidence"])


def test_a_host_can_run_only_a_full_queue_ahead_of_a_pause(program, analyse, gain):
    host = program()
    for _ in range(30):
        host.launch(20 * US, 200).synchronise()
    result = analyse(host.pause(100 * MS).launch(US))
    # Without the waits, 1,024 kernels of 20.5 µs are queued as the pause begins.
    assert gain(result, "waits") == pytest.approx(223 / (223 - 21), rel=0.01)
