"""Jobs of several ranks, and two traces compared. All are synthetic."""

import json

import pytest

from launchplot.cli import main

US, MS = 1000, 1_000_000


@pytest.fixture
def rank(program):
    """Ten steps of 10 ms. Each ends in a collective, which waits for the slowest rank."""

    def make(between_us, number=None, late_ms=0):
        host = program(between=between_us * US)
        for step in range(1, 11):
            host.launch(10 * US, 40)
            until = step * 10 * MS + late_ms * MS
            host.launch(until - host.now - 10 * US, name="ncclKernel_AllReduce")
            host.now = until
        if number is not None:
            host.members = {"distributedInfo": {"rank": number, "world_size": 4}}
        return host

    return make


def test_the_straggler_is_named_and_diagnosed(rank, tmp_path, analyse, printed):
    for name, between_us, number in (("a", 10, 3), ("b", 150, 2), ("c", 12, 1), ("d", 11, 0)):
        rank(between_us, number).json(tmp_path / f"{name}.json")
    result = analyse(tmp_path)
    assert (result["straggler"], result["limit"], result["kernels"]) == (2, "launches", 4 * 410)
    assert [(row["rank"], row["limit"]) for row in result["ranks"]] == list(
        enumerate(("collectives", "collectives", "launches", "collectives"))
    )
    alone = analyse(tmp_path / "b.json")
    assert (result["account"], result["by_kernel"]) == (alone["account"], alone["by_kernel"])
    assert (result["gpus"], len(result["devices"]), alone["straggler"]) == (4, 4, None)
    assert "on rank 2, the straggler" in " ".join(printed(tmp_path).split())


def test_even_ranks_have_no_straggler(rank, write, analyse):
    first, *_ = (write(rank(10 + each), "json") for each in range(3))
    result = analyse(first.parent)
    assert (result["straggler"], result["limit"]) == (None, "collectives")
    assert "all ranks" not in result["advice"][0]
    assert "all ranks" in analyse(first)["advice"][0]


def test_a_tracer_that_starts_early_makes_no_straggler(rank, write, analyse):
    paths = [write(rank(10, late_ms=each), "json") for each in (300, 300, 0)]
    assert analyse(paths[0].parent)["straggler"] is None


@pytest.mark.parametrize("flaw", ["lost its collectives", "stopped early"])
def test_a_flawed_trace_makes_no_straggler(rank, write, analyse, flaw):
    flawed = rank(10)
    if flaw == "stopped early":
        flawed.calls, flawed.work = flawed.calls[:205], flawed.work[:205]
    else:
        flawed.work = [record for record in flawed.work if "nccl" not in record[3]]
    paths = [write(each) for each in (rank(10), rank(10), flawed)]
    assert analyse(paths[0].parent)["straggler"] is None


def test_a_straggler_in_one_export(rank, analyse):
    job, slow = rank(10), rank(150)
    job.calls += [(*call[:4], 11, 11) for call in slow.calls]
    job.work += [(*record[:6], 1, 11, 1) for record in slow.work]
    job.call(1000, 2000, 1, pid=12)
    job.run(3000, 4000, 1, device=2, pid=12)  # A GPU that is only touched
    result = analyse(job)
    assert (result["straggler"], result["shares"]["device"], result["limit"]) == (1, 1, "launches")


def test_what_else_lies_in_the_folder(rank, tmp_path, analyse, gzipped):
    gzipped(rank(10, 0).json(tmp_path / "a.json"))
    rank(10, 1).json(tmp_path / "b.json")
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "._a.json").write_bytes(b"\0")
    (tmp_path / "log.txt").write_text("done")
    result = analyse(tmp_path)
    assert len(result["ranks"]) == 2
    assert "config.json: not a trace of PyTorch's or JAX's profiler" in result["notes"][0]
    assert "2 of 4 ranks" in result["notes"][1]


def test_a_damaged_rank_is_not_passed_over(rank, tmp_path, refusal):
    text = rank(10).json(tmp_path / "a.json").read_text()
    (tmp_path / "b.json").write_text(text[:5000])
    assert "b.json: truncated" in refusal(tmp_path)


def test_ranks_are_numbered_by_their_files_names(small, tmp_path, capsys):
    paths = [small.sqlite(tmp_path / f"run_rank{number}.sqlite") for number in (12, 4)]
    assert main(["timeline", *map(str, paths), str(paths[0]), "--json"]) == 0
    assert [row["rank"] for row in json.loads(capsys.readouterr().out)["ranks"]] == [4, 12]


def mapping(host, *rows):
    values = ", ".join(map(str, rows))
    return f"""CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
        INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES {values};
        CREATE TABLE TARGET_INFO_SYSTEM_ENV AS SELECT 'Hostname' AS name, '{host}' AS value;"""


@pytest.mark.parametrize(("second", "busy"), [(5, {3: 4000, 5: 4000}), (3, {3: 8000})])
def test_a_gpu_is_not_known_by_its_ordinal(recording, write, alter, analyse, second, busy):
    for pid in (1, 2):
        recording.call(1000, 2000, 1, pid=pid)
        recording.run(pid * 5000, pid * 5000 + 4000, 1, pid=pid)
    result = analyse(alter(write(recording), mapping("a", (3, 0, 1), (second, 0, 2))))
    assert {row["device"]: row["busy_ns"] for row in result["devices"]} == busy


def test_gpus_across_files(small, write, alter, analyse):
    for host, gpu in (("a", 0), ("b", 0), ("b", 1), ("b", 1)):
        path = alter(write(small), mapping(host, (gpu, 0, 10)))
    result = analyse(path.parent)
    assert (len(result["ranks"]), result["gpus"]) == (4, 3)
    assert "2 ranks share 1 GPU" in result["notes"][0]


@pytest.mark.parametrize("tagged", [True, False])
def test_ranks_merged_into_one_file(small, tmp_path, analyse, refusal, tagged):
    events = [
        event | {"pid": f"[TP{rank}] {event['pid']}" if tagged else event["pid"]}
        for rank in range(2)
        for event in small.events()
    ]
    path = tmp_path / "merged.json"
    path.write_text(json.dumps(events))
    if tagged:
        assert [row["operations"] for row in analyse(path)["ranks"]] == [5, 5]
    else:
        assert "cannot be told apart" in refusal(path)


def steps(host, count, loading):
    for step in range(count):
        with host.inside(f"ProfilerStep#{step}"):
            host.launch(MS, 4).synchronise()
            with host.inside("load_batch"):
                host.pause(loading)
            host.launch(MS).synchronise()
    return host


def test_before_and_after_for_each_step(program, write, analyse, printed):
    earlier, later = write(steps(program(), 4, 20 * MS), "json"), steps(program(), 9, 5 * MS)
    before = analyse(later, "json", "--before", earlier)["before"]
    assert (before["per"], before["limit"]) == ("step", "input")
    assert before["change"] == pytest.approx(
        dict.fromkeys(before["change"], 0) | {"input": -15 * MS}, abs=5 * US
    )
    assert before["ratio"] == pytest.approx(10 / 25, rel=0.01)
    assert "largest change is in input: 15.0 ms less" in " ".join(
        printed(later, "json", "--before", earlier).split()
    )


def test_before_and_after_without_steps(program, small, write, analyse):
    result = analyse(steps(program(), 2, MS), "json", "--before", write(small))
    assert (result["before"]["per"], result["before"]["after"]) == ("span", result["account"])
    notes = " ".join(result["notes"])
    assert "whole spans are compared" in notes
    assert "recorded in different ways" in notes
