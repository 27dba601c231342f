"""Polling, waits through the driver API, graphs that loop, and page migrations. All synthetic."""

import pytest

US, MS = 1000, 1_000_000


def poll(host, api, every_ns):
    while True:
        done = host.now >= host.free_at[7]
        host.call(host.now, host.now + 2 * US, next(host.ids), api)
        host.call(host.now + 2 * US, host.now + 2 * US + 100, next(host.ids), "cudaGetLastError")
        host.pause(3 * US if done else every_ns)
        if done:
            return host


@pytest.mark.parametrize("api", ["cudaStreamQuery", "cuEventQuery"])
@pytest.mark.parametrize("every_us", [3, 50, 250, 1100])
def test_polling_is_a_wait(program, analyse, gain, form, api, every_us):
    host = program()
    for _ in range(20):
        poll(host.launch(2 * MS), api, every_us * US).pause(1500 * US)
    result = analyse(host, form)
    assert (result["limit"], result["sync_calls"]) == ("waits", 20)
    assert [(row["call"], row["count"]) for row in result["wait_sites"]] == [(api, 20)]
    assert gain(result, "waits") == pytest.approx(result["span_ns"] / (40 * MS), rel=0.01)


@pytest.mark.parametrize("queries", [1, 5])
def test_queries_that_do_not_last_until_work_ends_are_no_wait(program, analyse, queries):
    host = program()
    for _ in range(20):
        host.launch(MS)
        for pause in [3 * US] * (queries - 1) + [1500 * US, 3 * US]:
            host.call(host.now, host.now + US, next(host.ids), "cudaEventQuery")
            host.pause(pause)
    result = analyse(host)
    assert (result["limit"], result["sync_calls"]) == ("host_work", 0)


def test_a_long_wait_still_costs_after_a_short_one(program, analyse, gain):
    host = program()
    for _ in range(20):
        host.launch(7 * MS).synchronise().launch(MS).synchronise().pause(5 * MS)
    result = analyse(host)
    assert (result["limit"], result["account"]["host_work"]) == ("waits", 0)
    assert gain(result, "waits") == pytest.approx(13 / 8, rel=0.03)


def through_the_driver(host, wait="cuStreamSynchronize"):
    for _ in range(20):
        host.launch(300 * US, api="cuLaunchKernel").synchronise(api=wait).pause(250 * US)
    return host


@pytest.mark.parametrize(
    "wait", ["cuStreamSynchronize", "cuCtxSynchronize_v2", "cuEventSynchronize"]
)
def test_a_wait_through_the_driver_api(program, analyse, form, wait):
    result = analyse(through_the_driver(program(), wait), form)
    assert (result["limit"], result["sync_calls"]) == ("waits", 20)
    assert "driver API" not in " ".join(result["notes"])


def test_pytorch_is_said_to_leave_such_waits_out(program, analyse, form):
    host = through_the_driver(program())
    host.calls = [call for call in host.calls if "Synchronize" not in call[3]]
    result = analyse(host, form)
    assert ("waits through the driver API" in " ".join(result["notes"])) == (form == "json")
    assert ("does not record" in result["headline"]) == (form == "json")


def graph_loops(recording, turns, recorded, id_of_body, waits=True):
    """Five launches of a graph whose loop turns so often, 50 µs a turn."""
    period = turns * 50 * US + 20 * US
    for id in range(1, 6):
        start = id * period
        called = start if waits else period + (id - 1) * 6 * US
        recording.call(called, called + 5 * US, id, "cudaGraphLaunch")
        for turn in range(recorded):
            at = start + 8 * US + turn * 50 * US
            recording.run(at, at + 45 * US, id_of_body(id))
        if waits:
            recording.call(
                start + 6 * US, start + period - 10 * US, 9 + id, "cudaStreamSynchronize"
            )
    return recording


@pytest.mark.parametrize("waits", [True, False])
def test_the_body_of_a_while_node_has_no_correlation_id(recording, analyse, form, waits):
    result = analyse(graph_loops(recording, 40, 40, lambda _: 0, waits), form)
    assert (result["limit"], result["kernels"], result["graph_launches"]) == ("kernels", 200, 5)
    assert not any(result["left_out"].values())


@pytest.mark.parametrize("turns", [10, 200])
def test_only_the_first_turn_is_recorded(recording, analyse, form, turns):
    result = analyse(graph_loops(recording, turns, 1, lambda id: id), form)
    assert result["limit"] == "unknown"
    assert result["account"]["unknown"] == pytest.approx(5 * (turns - 1) * 50 * US, rel=0.02)
    assert "WHILE" in result["advice"][0]
    assert max(each["speedup"] or 1 for each in result["remedies"]) < 1.05


@pytest.mark.parametrize("wait", ["cudaMemcpy", "cudaMemcpyAsync", "cudaStreamQuery"])
@pytest.mark.parametrize("recorded_us", [50, 9000])
def test_other_waits_for_such_a_graph(recording, analyse, form, wait, recorded_us):
    for id in range(2, 18, 2):
        start, end = id * 4525 * US, (id * 4525 + 9000) * US
        recording.call(start, start + 5 * US, id, "cudaGraphLaunch")
        recording.run(start + 8 * US, start + recorded_us * US, id)
        if "Query" in wait:
            for at in range(start + 8 * US, end + 20 * US, 20 * US):
                recording.call(at, at + 2 * US, 0, wait)
        else:
            recording.call(start + 8 * US, end + 8 * US, id + 1, wait)
            recording.run(end, end + US, id + 1, "Memcpy DtoH (Device -> Pageable)", "MEMCPY")
    result = analyse(recording, form)
    if recorded_us == 9000:
        assert (result["limit"], result["account"]["unknown"]) == ("kernels", 0)
    else:
        assert (result["limit"], "WHILE" in result["advice"][0]) == ("unknown", True)
        assert max(each["speedup"] or 1 for each in result["remedies"]) < 1.05


def test_only_the_last_turn_is_recorded(recording, analyse):
    for id in range(2, 100, 2):
        start = id * 600 * US
        recording.call(start, start + 10 * US, id, "cudaGraphLaunch")
        recording.run(start + 1100 * US, start + 1150 * US, id)
        recording.call(start + 11 * US, start + 1160 * US, id + 1, "cudaStreamSynchronize")
    result = analyse(recording)
    assert (result["limit"], "WHILE" in result["advice"][0]) == ("unknown", True)


def test_a_single_launch_of_which_one_turn_is_recorded(recording, analyse):
    recording.call(US, 5 * US, 1, "cudaGraphLaunch")
    recording.run(8 * US, 50 * US, 1)
    recording.call(6 * US, 9 * MS, 2, "cudaDeviceSynchronize")
    assert analyse(recording)["limit"] == "unknown"


@pytest.mark.parametrize("direction", [11, 12, 13])
def test_page_migrations_are_not_lost_records(program, write, alter, analyse, direction):
    host = program().launch(MS).synchronise()
    for page in range(10):
        at = host.now + page * 300 * US
        host.run(at, at + 10 * US, 0, kind="MEMCPY", stream=0)
    script = f"UPDATE CUPTI_ACTIVITY_KIND_MEMCPY SET copyKind = {direction}"
    result = analyse(alter(write(host), script))
    assert (result["limit"], result["copies"], result["account"]["unknown"]) == ("host_work", 10, 0)
    assert (result["left_out"]["work_without_call"], result["account"]["waits"]) == (0, 0)
    assert "10 page migrations" in result["notes"][0]
