"""Both formats, old and new, and input that is not a usable trace. All of it is synthetic."""

import gzip
import json
import os
import random
import sys
from pathlib import Path

import pytest

from launchplot.cli import main
from launchplot.timeline.formats import files


def figures(result):
    """All but the rows that name the file."""
    return result | {"ranks": None}


def test_gzip_and_a_bare_list_of_events(small, analyse, tmp_path):
    path = tmp_path / "trace"
    path.write_bytes(gzip.compress(json.dumps(list(small.events())).encode()))
    assert figures(analyse(path)) == figures(analyse(small, "json"))


def test_ids_written_with_a_decimal_point(small, analyse, write):
    path = write(small, "json")
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert figures(analyse(path)) == figures(analyse(small, "json"))


def test_pytorch_1_categories_and_times_since_1970(analyse, tmp_path):
    epoch = 1_623_142_623_636_318
    rows = [
        ("Operator", "ProfilerStep#1", "456", 0, 40, {}),
        ("Operator", "aten::add", "456", 0, 9, {}),
        ("Runtime", "cudaLaunchKernel", "456", 1, 5, {"correlation": 4}),
        ("Kernel", "add", "stream 7", 10, 3, {"correlation": 4, "device": 0}),
        ("Runtime", "cudaMemsetAsync", "456", 7, 1, {"correlation": 5}),
        ("Memset", "Memset (Device)", "stream 7", 13, 1, {"correlation": 5, "stream": 7}),
    ]
    events = [
        {"ph": "X", "cat": cat, "name": name, "pid": 0, "tid": tid}
        | {"ts": epoch + ts, "dur": dur, "args": args}
        for cat, name, tid, ts, dur, args in rows
    ]
    path = tmp_path / "old.json"
    path.write_text(json.dumps({"traceEvents": events}))
    result = analyse(path)
    assert [result[key] for key in ("span_ns", "device_busy_ns")] == [13_000, 4000]
    assert result["peak_outstanding"] == 2
    assert [(row["name"], row["operations"]) for row in result["by_range"]] == [("ProfilerStep", 2)]


def test_an_export_without_the_optional_columns(small, write, alter, analyse):
    table = "CUPTI_ACTIVITY_KIND_KERNEL"
    path = alter(
        write(small),
        f"""CREATE TABLE k AS SELECT start, end, deviceId, streamId, correlationId, shortName
            FROM {table}; DROP TABLE {table}; ALTER TABLE k RENAME TO {table};""",
    )
    assert analyse(path)["by_kernel"] == analyse(small)["by_kernel"]


def test_names_of_streams_and_gpus(small, write, alter, analyse):
    path = alter(
        write(small),
        """CREATE TABLE TARGET_INFO_GPU AS SELECT 0 AS id, 'Synthetic GPU' AS name;
           CREATE TABLE TARGET_INFO_NVTX_CUDA_STREAM AS
           SELECT 'gated' AS name, 10 AS processId, 7 AS streamId;""",
    )
    result = analyse(path)
    assert result["devices"][0]["name"] == "Synthetic GPU"
    assert result["streams"][0]["label"] == "stream 7 (gated)"


def test_a_trace_is_left_untouched_whatever_its_name(small, analyse, tmp_path):
    path = small.sqlite(tmp_path / "a b?mode=rw#%41 ü.db")
    before = path.read_bytes(), path.stat().st_mtime_ns
    assert analyse(path)["kernels"] == 5
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert list(tmp_path.iterdir()) == [path]


def test_records_without_times_are_counted(small, analyse, form):
    small.run(0, 0, 50)
    small.run(9000, 8000, 51)
    result = analyse(small, form)
    assert (result["kernels"], result["left_out"]["unreadable_records"]) == (5, 2)


def test_no_gpu_activity(small, write, refusal, form):
    small.work.clear()
    path = write(small, form)
    message = refusal(path)
    assert f"{path}: no GPU activity" in message
    assert "5 launches have no work" in message
    assert "record with" not in message


def test_no_cuda_at_all(recording, write, refusal, form):
    recording.range(1000, 2000, "step")
    assert "record with" in refusal(write(recording, form))


def test_no_calls(small, write, refusal, form):
    small.calls.clear()
    message = refusal(write(small, form))
    assert "no call was captured for any of the 5" in message
    assert "record with" not in message


def test_merged_pytorch_traces(small, write, refusal):
    small.call(1000, 2000, 1, pid=11)
    assert "several processes" in refusal(write(small, "json"))


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("DROP TABLE StringIds", "not an Nsight Systems export"),
        ("ALTER TABLE StringIds RENAME TO rocpd_string", "a database of AMD's rocprofv3"),
        ("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME streamId TO x", "no column streamId"),
    ],
)
def test_missing_tables_and_columns(small, write, alter, refusal, script, message):
    assert message in refusal(alter(write(small), script))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'{"benchmarks": []}', "no list traceEvents"),
        ("a.json", b'{"traceEvents": [{"ph"', "cut short"),
        ("a.json", b" ", "empty"),
        ("a.json", b"<html>", "neither JSON nor SQLite"),
        ("a.sqlite", b"", "not an SQLite file"),
        ("a.sqlite", b"SQLite format 3\0" + b"\xff" * 500, "cannot read this SQLite file"),
        ("host.xplane.pb", b"\n\xb7\x12\x12\x0e/host:metadata", "XPlane file of JAX's"),
        ("a.pftrace", b"\n\x1c2\x1a", "a Perfetto trace in its binary format"),
        ("a.pftrace.gz", gzip.compress(b"\n{", mtime=0), "export JSON instead"),
        ("1_results.json", b'{"rocprofiler-sdk-tool":[{"metadata":', "of AMD's rocprofv3"),
        ("a.json", '{"rocprofiler-sdk-tool": []}'.encode("utf-8-sig"), "of AMD's rocprofv3"),
        ("xplane.pb", b"\n\xb7\x12", "XPlane file of JAX's"),
        ("a.qdstrm", b"raw", "QdstrmImporter"),
    ],
)
def test_files_that_are_not_traces(tmp_path, refusal, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert message in refusal(tmp_path / name)


def test_paths_that_are_not_files(tmp_path, refusal):
    assert "no trace in this folder" in refusal(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in refusal(tmp_path / "pipe")
    assert "No such file" in refusal(tmp_path / "absent")


def test_a_folder_with_only_an_xplane_file(tmp_path, refusal):
    (tmp_path / "host.xplane.pb").write_bytes(b"\n")
    assert "create_perfetto_trace=True" in refusal(tmp_path)


class TestZstd:
    @pytest.fixture
    def compress(self):
        return pytest.importorskip("zstandard").compress

    @pytest.mark.parametrize("frames", [1, 3])
    def test_in_a_folder(self, compress, small, write, analyse, tmp_path, frames):
        data = write(small, "json").read_bytes()
        size = len(data) // frames + 1
        (tmp_path / "job").mkdir()
        parts = (compress(data[at : at + size]) for at in range(0, len(data), size))
        (tmp_path / "job" / "trace.json.zst").write_bytes(b"".join(parts))
        assert figures(analyse(tmp_path / "job")) == figures(analyse(small, "json"))

    @pytest.mark.parametrize("launches", [5, 3000])
    def test_cut_short(self, compress, program, write, refusal, launches):
        path = write(program().launch(1000, launches), "json")
        path.write_bytes(compress(path.read_bytes())[:-9])
        assert "cut short" in refusal(path)

    def test_damaged(self, compress, tmp_path, refusal):
        (tmp_path / "a.json.zst").write_bytes(files.ZSTD_MAGIC + b"\xff" * 100)
        assert "the zstd data is damaged" in refusal(tmp_path / "a.json.zst")

    def test_without_the_library(self, tmp_path, refusal, monkeypatch):
        monkeypatch.setitem(sys.modules, "zstandard", None)
        (tmp_path / "a.json.zst").write_bytes(files.ZSTD_MAGIC)
        assert "needs the Python package zstandard" in refusal(tmp_path / "a.json.zst")


@pytest.mark.parametrize(
    ("source", "target", "name", "waits"),
    [
        ("device", "pageable", "Memcpy DtoH (Device -> Pageable)", 5),
        ("pageable", "device", "Memcpy DtoH (Pageable -> Device)", 5),
        ("device", "pinned", "Memcpy DtoH (Device -> Pinned)", 0),
    ],
)
def test_cuspys_copies(recording, analyse, tmp_path, source, target, name, waits):
    for id in range(1, 6):
        recording.call(id * 100_000, id * 100_000 + 99_000, id, "cudaMemcpyAsync")
        recording.run(id * 100_000 + 5000, id * 100_000 + 95_000, id, "Memcpy", "MEMCPY")
    events = list(recording.events())
    for event in events[5:]:
        event["args"] |= {"copy kind": "DtoH", "src kind": source, "dst kind": target}
    (tmp_path / "cuspy.json").write_text(json.dumps({"traceEvents": events}))
    result = analyse(tmp_path / "cuspy.json")
    assert (result["by_kernel"][0]["name"], result["sync_calls"]) == (name, waits)
    assert ("pinned host memory" in " ".join(result["advice"])) == bool(waits)


def test_a_zipped_export(small, write, gzipped, analyse):
    assert figures(analyse(gzipped(write(small)))) == figures(analyse(small))


@pytest.mark.parametrize("zipped", [False, True])
def test_a_file_that_is_cut_short(small, write, gzipped, refusal, form, zipped):
    path = gzipped(write(small, form)) if zipped else write(small, form)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "cut short" in refusal(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_as_windows_saves_it(small, write, analyse, encoding):
    path = write(small, "json")
    text = json.dumps(json.loads(path.read_text()), indent=1).replace("\n", "\r\n")
    path.write_bytes(text.encode(encoding))
    assert figures(analyse(path)) == figures(analyse(small, "json"))


def test_two_traces_in_one_file(small, write, refusal):
    path = write(small, "json")
    path.write_text(2 * path.read_text())
    assert "several traces" in refusal(path)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_Z4axpyIfEvPT_i", "void axpy<float>(float*, int)"),
        ("_ZN2ns4normIDF16bLi8EEEvPT_", "void ns::norm<__bf16, 8>(__bf16*)"),
        ("_ZN2ns4normI?new?EEv", "ns::norm<?new?EEv>"),
        ("_Zebra", "_Zebra"),
    ],
)
def test_names_are_demangled(program, analyse, form, symbol, name):
    assert analyse(program().launch(1000, name=symbol), form)["by_kernel"][0]["name"] == name


@pytest.mark.parametrize("seed", range(40))
def test_damaged_events_give_strict_json_or_a_message(small, tmp_path, capsys, seed):
    draw = random.Random(seed)
    small.range(1000, 90_000, "step")
    events = list(small.events())
    junk = [None, "", "x", -1, 0, 1.5, 4e15, -4e15, 1e300, 10**30, float("nan"), [1], {}, True]
    for event in draw.sample(events, 6):
        target = draw.choice([event, event["args"] or event])
        target[draw.choice(list(target))] = draw.choice(junk)
    path = tmp_path / "damaged.json"
    path.write_text(json.dumps([*events, draw.choice(junk)]))
    status = main(["timeline", str(path), "--json"])
    output = capsys.readouterr()
    if status == 0:
        assert 1 <= json.loads(output.out)["kernels"] <= 5
    else:
        assert (status, output.err.count("\n")) == (2, 1)


class TestReports:
    @pytest.fixture
    def report(self, tmp_path, monkeypatch):
        monkeypatch.setenv("PATH", str(tmp_path))
        path = tmp_path / "run.nsys-rep"
        path.write_bytes(files.REPORT_MAGIC)
        return path

    def fake_nsys(self, report, body):
        script = report.with_name("nsys")
        script.write_text(f"#!{sys.executable}\nimport shutil, sys\n{body}\n")
        script.chmod(0o755)

    def test_exported_into_a_temporary_folder(self, report, small, write, analyse, tmp_path):
        log = tmp_path / "target"
        self.fake_nsys(
            report,
            "target = sys.argv[sys.argv.index('--output') + 1]\n"
            f"open({str(log)!r}, 'w').write(shutil.copy({str(write(small))!r}, target))",
        )
        assert analyse(report)["kernels"] == 5
        assert not Path(log.read_text()).parent.exists()

    def test_without_nsys(self, report, refusal):
        assert "needs nsys on the PATH" in refusal(report)

    def test_a_failed_export(self, report, refusal):
        self.fake_nsys(report, "sys.exit('the report is too new')")
        assert "`nsys export` failed: the report is too new" in refusal(report)
