"""Input past the stated limits, and the memory that small input takes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import launchplot
from launchplot.timeline.formats import chrome, files, nsight


def test_too_many_records(small, write, refusal, monkeypatch, form):
    for reader in (nsight, chrome):
        monkeypatch.setattr(reader, "MAX_RECORDS", 10)
    assert "more than 10 records" in refusal(write(small, form))


def test_deleted_rows_do_not_count_towards_the_limit(program, write, alter, analyse, monkeypatch):
    monkeypatch.setattr(nsight, "MAX_RECORDS", 10)
    tables = ("CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME")
    script = "".join(f"DELETE FROM {each} WHERE rowid BETWEEN 2 AND 499;" for each in tables)
    assert analyse(alter(write(program().launch(1000, 500)), script))["kernels"] == 2


@pytest.mark.parametrize("zipped", [False, True])
def test_too_many_bytes(program, write, gzipped, refusal, monkeypatch, zipped):
    monkeypatch.setattr(files, "MAX_BYTES", 5000)
    path = write(program().launch(1000, 100), "json")
    assert "larger than the limit" in refusal(gzipped(path) if zipped else path)


def test_a_zipped_export_is_refused_by_the_size_in_its_header(
    small, write, gzipped, refusal, monkeypatch
):
    monkeypatch.setattr(files, "MAX_BYTES", 5000)
    monkeypatch.setattr(files, "_read_zipped_export", None)
    assert "larger than the limit" in refusal(gzipped(write(small)))


def test_a_small_trace_needs_little_address_space(small, write):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))"
    code = f"{limit}; import sys; from launchplot.cli import main; sys.exit(main(sys.argv[1:]))"
    command = [sys.executable, "-c", code, "timeline", write(small, "json"), "--json"]
    output = subprocess.check_output(command, cwd=Path(launchplot.__file__).parents[1])
    assert json.loads(output)["kernels"] == 5
