"""Blocked calls and the limit, against a synthetic queue that knows which calls waited."""

import random

import pytest

US, MS = 1000, 1_000_000


def assert_found(result, host, tolerance=0.02):
    assert len(host.waits) > 0
    assert result["blocked_calls"] == pytest.approx(len(host.waits), rel=tolerance)
    waited = sum(end - start for start, end in host.waits)
    assert result["blocked_ns"] == pytest.approx(waited, rel=0.1)
    assert result["verdict"] == "queue_full"


@pytest.mark.parametrize("limit", [24, 250, 1000, 4000])
def test_infers_any_limit(program, analyse, form, limit):
    host = program(limit).launch(200 * US, limit + limit // 10 + 300).synchronise()
    result = analyse(host, form)
    assert result["blocked_calls"] == len(host.waits)
    assert result["queue_limit"] == result["peak_outstanding"] == limit
    assert result["queue_limit_source"] == "trace"
    waited = sum(end - start for start, end in host.waits)
    assert result["blocked_ns"] == pytest.approx(waited, rel=0.01)
    assert "costs the GPU nothing" in " ".join(result["evidence"])


@pytest.mark.parametrize("kernel_us", [12, 15, 20, 50, 1000, 50_000])
def test_kernels_of_any_length_on_a_noisy_host(program, analyse, kernel_us):
    host = program(200, noise=0.005).launch(kernel_us * US, 4000).synchronise()
    assert_found(analyse(host), host)


@pytest.mark.parametrize("seed", range(8))
def test_a_mixture_of_kernels(program, analyse, seed):
    draw = random.Random(seed)
    host = program(draw.choice([250, 1000]), seed=seed, noise=0.01)
    for _ in range(5000):
        host.launch(draw.choice([2, 2, 3, 5, 20, 80, 400]) * US)
    assert_found(analyse(host), host)


@pytest.mark.parametrize("seed", range(4))
def test_a_limit_that_moves_with_the_parameters(program, analyse, seed):
    draw = random.Random(seed)
    host = program(1000, seed=seed, noise=0.01)
    for slots in draw.sample([1, 2, 3, 6], 4):
        host.launch(150 * US, 1500, slots=slots)
    assert_found(analyse(host), host)


@pytest.mark.parametrize("kernel_us", [25, 200])
def test_a_limit_that_wanders(program, analyse, kernel_us):
    draw = random.Random(1)
    host = program(250, noise=0.005)
    for _ in range(3000):
        host.launch(kernel_us * US, slots=draw.choice([1, 1, 1, 3]))
    assert_found(analyse(host), host, tolerance=0.1)


@pytest.mark.parametrize("kernel_us", [25, 150])
@pytest.mark.parametrize("pace", [0.6, 0.8, 1.1, 1.6])
def test_calls_that_turn_slow_while_the_queue_is_deep(program, analyse, kernel_us, pace):
    host = program(4000, noise=0.005).launch(kernel_us * US, 1500)
    host.call_ns = pace * kernel_us * US - host.between
    assert analyse(host.launch(kernel_us * US, 1500))["blocked_calls"] == 0


@pytest.mark.parametrize("limit", [999, 1000, 1001])
def test_event_records_take_slots_and_block(program, analyse, limit):
    host = program(limit)
    for _ in range(900):
        host.record_event()
        host.launch(300 * US)
        host.record_event()
    result = analyse(host)
    assert_found(result, host)
    assert result["queue_limit"] == pytest.approx(limit / 3, abs=1)


@pytest.mark.parametrize("trials", [1, 4])
def test_one_call_blocks_behind_each_gate(program, analyse, trials):
    host = program(701, between=200, noise=0.01)
    for _ in range(trials):
        host.launch(35 * MS, name="gate").launch(1000, 830, name="empty").synchronise()
    result = analyse(host)
    assert result["blocked_calls"] == len(host.waits) == trials
    assert result["peak_outstanding"] == result["queue_limit"] == 701
    assert result["verdict"] == "queue_full"


def test_each_episode_has_its_own_limit(program, analyse):
    host = program(900)
    for slots in (1, 10, 3):
        host.launch(50 * MS).launch(1000, 1000, slots=slots).synchronise()
    assert_found(analyse(host), host)


def test_one_full_stream_beside_a_quiet_one(program, analyse):
    host = program(300)
    for _ in range(900):
        host.launch(200 * US, stream=1).launch(5 * US, stream=2)
    result = analyse(host)
    assert_found(result, host)
    assert [row["stream"] for row in result["streams"] if row["blocked_calls"]] == [1]


def test_streams_that_share_a_queue(program, analyse):
    host = program(400, channels=1)
    for index in range(1200):
        host.launch(150 * US, stream=index % 7)
    result = analyse(host)
    assert_found(result, host)
    assert result["peak_outstanding"] < 60


def test_a_graph_launch_takes_one_slot(program, analyse):
    host = program(100).launch(500 * US, 300, api="cudaGraphLaunch", kind="GRAPH_TRACE")
    result = analyse(host)
    assert_found(result, host)
    assert (result["queue_limit"], result["graph_launches"], result["kernels"]) == (100, 300, 0)


def test_a_trace_that_ends_with_a_full_queue(program, analyse):
    host = program(500).launch(200 * US, 2000)
    host.work = [record for record in host.work if record[1] <= host.now]
    result = analyse(host)
    assert_found(result, host)
    assert result["left_out"]["calls_without_work"] == 500


def test_a_trace_that_begins_with_a_full_queue(program, analyse):
    host = program(300).launch(200 * US, 2000)
    host.calls, host.work = host.calls[500:], host.work[500:]
    result = analyse(host)
    assert (result["verdict"], result["queue_limit"]) == ("queue_full", 300)
    assert result["blocked_calls"] >= 1200
    assert result["blocked_ns"] / result["blocked_calls"] == pytest.approx(190 * US, rel=0.02)
    assert any("not in the trace" in note for note in result["notes"])


def test_the_drivers_records_decide_where_present(program, analyse, form):
    host = program(8).launch(200 * US, 100)
    host.overhead = [(start, end, "Command Buffer Full") for start, end in host.waits]
    result = analyse(host, form)
    assert result["blocked_calls"] == result["driver_full_records"] == len(host.waits)
    assert_found(result, host)
    assert (result["inferred_blocked_calls"], result["queue_limit"]) == (0, 8)


@pytest.mark.parametrize("kernel_us", [9, 10, 12, 50, 200, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_a_deep_queue_that_never_blocked(program, analyse, kernel_us, seed):
    host = program(4000, seed=seed, noise=0.02).launch(kernel_us * US, 3000).synchronise()
    result = analyse(host)
    assert (result["blocked_calls"], result["queue_limit"]) == (0, None)
    assert result["verdict"] == "device_bound"


@pytest.mark.parametrize("after", [0, 5, 300])
@pytest.mark.parametrize("pause", [100 * US, 3 * MS, 300 * MS])
def test_one_slow_call_is_not_a_full_queue(program, analyse, after, pause):
    host = program(4000).launch(200 * US, 1100).launch(200 * US, extra=pause)
    assert analyse(host.launch(200 * US, after))["blocked_calls"] == 0


@pytest.mark.parametrize("kernel_us", [22, 100])
def test_a_program_that_keeps_its_own_queue_level(program, analyse, kernel_us):
    host = program(noise=0.02).launch(5 * MS).launch(kernel_us * US, 200)
    for _ in range(3000):
        host.synchronise(until=host.work[-200][1], api="cudaEventSynchronize")
        host.launch(kernel_us * US)
    result = analyse(host)
    assert (result["blocked_calls"], result["verdict"]) == (0, "device_bound")


def test_a_launch_that_waits_for_the_whole_queue(program, analyse):
    host = program().launch(20 * MS).launch(1000, 50)
    host.launch(1000, extra=host.free_at[7] - host.now)
    assert analyse(host)["blocked_calls"] == 0


def test_slots_that_come_free_unseen(program, analyse):
    host = program(300).launch(200 * US, 600)
    for _ in range(10):
        host.launch(200 * US, 50)
        # While a graph runs, its nodes leave the queue one by one, and the trace shows none do.
        host.call(host.now, host.now + 100 * US, name="cudaEventRecord")
        host.now += 104 * US
    assert analyse(host)["blocked_calls"] == len(host.waits) + 10


@pytest.mark.parametrize("table", ["PROFILER_OVERHEAD", "CUPTI_ACTIVITY_KIND_OVERHEAD"])
def test_no_limit_behind_a_backlog(recording, write, alter, analyse, table):
    for step in range(1, 11):
        recording.run(step * MS, (step + 1) * MS, 0)
        recording.call(step * MS + 20 * US, (step + 1) * MS + 10 * US, step)
        recording.overhead.append((step * MS + 22 * US, (step + 1) * MS, "Command Buffer Full"))
        recording.run((step + 10) * MS, (step + 11) * MS, step)
    script = f"ALTER TABLE PROFILER_OVERHEAD RENAME TO t; ALTER TABLE t RENAME TO {table}"
    result = analyse(alter(write(recording), script))
    assert (result["blocked_calls"], result["blocked_ns"]) == (10, 10 * 978 * US)
    assert (result["verdict"], result["queue_limit"]) == ("queue_full", None)


def test_a_deeper_queue_is_not_advised_twice(program, analyse):
    for limit, advised in ((1000, True), (4000, False)):
        advice = analyse(program(limit).launch(200 * US, limit + 600))["advice"]
        assert ("CUDA_SCALE_LAUNCH_QUEUES" in advice[-1]) == advised


@pytest.mark.parametrize(
    ("limit", "kernels_us", "slots", "launches", "alike", "tolerance"),
    [
        pytest.param(100, (2, 2, 5, 400), (1,), 115, 1, 0, id="three very slow calls"),
        pytest.param(100, (40,), (1, 2), 115, 1, 0, id="eight slow calls"),
        pytest.param(250, (2, 2, 5, 400), (1, 1, 1, 3), 265, 1, 0, id="very slow calls in turn"),
        pytest.param(100, (150,), (1, 1, 6), 1500, 30, 0.02, id="calls that need several slots"),
        pytest.param(100, (15,), (1, 1, 1, 3), 1500, 1, 0.1, id="slightly slow calls"),
    ],
)
def test_each_kind_of_proof(program, analyse, limit, kernels_us, slots, launches, alike, tolerance):
    host, draw = program(limit), random.Random(0)
    for _ in range(launches // alike):
        taken = draw.choice(slots)
        for _ in range(alike):
            host.launch(draw.choice(kernels_us) * US, slots=taken)
    assert len(host.waits) > 0
    assert analyse(host)["blocked_calls"] == pytest.approx(len(host.waits), rel=tolerance)


def test_a_limit_that_is_proved_once_holds_later(program, analyse):
    host = program(300).launch(100 * US, 400).synchronise()
    proved = len(host.waits)
    host.launch(100 * US, 334)
    assert 0 < len(host.waits) - proved < 3
    assert analyse(host)["blocked_calls"] == len(host.waits)


def test_slow_calls_in_a_queue_that_waits_hold_level(program, analyse):
    host = program(noise=0.3).launch(20 * MS).launch(40 * US, 200)
    for _ in range(100):
        host.synchronise(until=host.work[-180][1], api="cudaEventSynchronize")
        host.launch(40 * US, 20)
    assert analyse(host)["blocked_calls"] == 0


def test_slow_calls_at_every_depth_show_no_limit(program, analyse):
    host = program(4000, seed=3, noise=0.5).launch(5 * MS).launch(30 * US, 300)
    assert (analyse(host)["blocked_calls"], host.waits) == (0, [])


def test_a_quick_event_record_at_the_limit_was_not_blocked(program, analyse):
    host = program(300).launch(200 * US, 600)
    for _ in range(10):
        completion = host.pending[7][0]
        host.call(completion - 3 * US, completion + 3 * US, name="cudaEventRecord")
        host.now = completion + 10 * US
        host.launch(200 * US, 50)
    assert analyse(host)["blocked_calls"] == len(host.waits)


def test_calls_that_follow_completions_while_the_queue_grows(program, analyse):
    host = program(4000).launch(500 * US, 100)
    for _ in range(30):
        completion = next(end for end in host.pending[7] if end > host.now)
        host.launch(500 * US, extra=completion - host.now).launch(500 * US, 10)
    assert analyse(host.launch(500 * US, 100))["blocked_calls"] == 0
