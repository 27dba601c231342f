"""The table of wrapped calls against the toolkit's headers.

LAUNCHBENCH_CUDA_HEADERS names another folder with cuda.h and cudaTypedefs.h.
"""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest

TABLE = Path(__file__).parents[2] / "src/recorder/table.hpp"
NOWHERE, DEFAULT_STREAM = -1, -2
# These take a stream, and neither wait for it nor queue what a program would count.
ONLY_ASKS_OR_SETS = re.compile(
    r"cuStream(Create|Get|Set|Is|Copy|UpdateCapture)|cuGraphUpload|cuGraphics(Unm|M)apResources"
)


class Row(NamedTuple):
    name: str
    suffix: int
    since: int
    kind: str
    stream: int = NOWHERE
    subject: int = NOWHERE
    form: str = "plain"
    other: int = NOWHERE

    @property
    def symbol(self):
        return self.name + (f"_v{self.suffix}" if self.suffix > 1 else "")


def field(text):
    text = text.strip().strip('"').rpartition("::")[2]
    return int(text) if text.isdigit() else {"absent": -1, "default_stream": -2}.get(text, text)


ROWS = [Row(*map(field, each.split(","))) for each in re.findall(r'{("cu.*)},', TABLE.read_text())]


def parameters_in(text):
    return [" ".join(each.split()) for each in text.split(",") if each.strip() not in ("", "void")]


class Headers:
    def __init__(self, folder):
        def read(name):
            return re.sub(r"/\*.*?\*/", "", (folder / name).read_text("latin-1"), flags=re.S)

        self.text = read("cuda.h")
        self.version = int(re.search(r"#define CUDA_VERSION (\d+)", self.text)[1])
        self.signatures = defaultdict(dict)  # By name, and by the version that brought each.
        pattern = r"\*\s*PFN_(cu\w+?)_v(\d+)(_pt..)?\)\s*\((.*?)\);"
        for name, since, variant, listed in re.findall(pattern, read("cudaTypedefs.h"), re.S):
            if not (variant and since == "7000"):  # when per-thread streams came
                self.signatures[name][int(since)] = parameters_in(listed)
        self.rows = [row for row in ROWS if row.since <= self.version]


@pytest.fixture(scope="module")
def headers(folders):
    return Headers(Path(os.environ.get("LAUNCHBENCH_CUDA_HEADERS") or folders[1] / "mock/include"))


def wanted_parameters(row):
    """A pattern for each position that the recorder reads."""
    size = r"size_t \w+$"
    subject = {
        "kernel": "CUfunction ",
        "graph": "CUgraphExec ",
        "copy": size,
        "memset": size,
        "allocate": size,
        "free": r"CUdeviceptr|void ?\*|CU\w*[aA]rray ",
        "destroy": "CUstream ",
    }.get(row.kind, "CUevent ")
    other = {"upload": "const void", "download": "void"}.get(row.form, "CUdeviceptr")
    pointers = r"CUdeviceptr\w* ?\*"
    by_form = {
        "launch": dict.fromkeys(range(1, 8), "unsigned int "),
        "launch_ex": {0: "const CUlaunchConfig"},
        "unified": {0: r"CUdeviceptr\w* dst", 1: r"CUdeviceptr\w* src"},
        "fill_2d": {4: "size_t Height"},
        "copy_2d": {0: "const CUDA_MEMCPY2D"},
        "copy_3d": {0: "const CUDA_MEMCPY3D"},
        "batch": {0: pointers, 1: pointers, 2: r"size_t ?\*", 3: size},
        "batch_3d": {0: size, 1: "CUDA_MEMCPY3D_BATCH_OP"},
        "single_3d": {0: "CUDA_MEMCPY3D_BATCH_OP"},
    }.get(row.form, {})
    wanted = {row.stream: "CUstream ", row.subject: subject, row.other: other} | by_form
    return {position: pattern for position, pattern in wanted.items() if position >= 0}


def test_each_row_has_its_arguments_where_the_header_has(headers):
    assert len(headers.rows) >= 100
    wrong = []
    for row in headers.rows:
        parameters = headers.signatures[row.name].get(row.since)
        if parameters is None:
            wrong.append((row.symbol, row.since, list(headers.signatures[row.name])))
            continue
        wanted = wanted_parameters(row)
        wrong += [
            (row.symbol, position, parameters)
            for position, pattern in wanted.items()
            if position >= len(parameters) or not re.match(pattern, parameters[position])
        ]
        has_a_stream = any(each.startswith("CUstream ") for each in parameters)
        if has_a_stream and row.stream < 0 and row.kind not in ("end_capture", "destroy"):
            wrong.append((row.symbol, "has a stream"))
        # The wrappers pass on twelve words, and no floating-point register.
        if len(parameters) > 12 or any(re.match(r"(float|double) \w", p) for p in parameters):
            wrong.append((row.symbol, "can't be forwarded"))
    assert wrong == []


def test_a_wrapped_name_has_a_row_for_each_later_signature(headers):
    known = defaultdict(list)
    for row in headers.rows:
        known[row.name].append(row.since)
    later = {
        name: sorted(each for each in headers.signatures[name] if each >= versions[0])
        for name, versions in known.items()
    }
    assert later == known


def test_the_newest_rows_are_the_symbols_that_programs_link_to(headers):
    newest = {row.name: row.symbol for row in headers.rows}
    suffixes = defaultdict(lambda: 1)
    for name, suffix in re.findall(r"\b(cu\w+?)_v(\d)\b", headers.text):
        suffixes[name] = max(suffixes[name], int(suffix))
    declared = {name: name + f"_v{suffixes[name]}" * (suffixes[name] > 1) for name in newest}
    assert declared == newest


def test_whatever_launches_copies_waits_or_takes_a_stream_is_wrapped(headers):
    should_be = {
        name
        for name, versions in headers.signatures.items()
        for parameters in versions.values()
        if re.match(r"cuLaunch|cuMemcpy|cuMemset|cuMemAlloc|cuMemFree|.*Synchronize", name)
        or any(each.startswith("CUstream ") for each in parameters)
    }
    lacking = should_be - {row.name for row in ROWS}
    # The recorder notes this one's use, and then gives no counts. It is gone from the runtime.
    assert {each for each in lacking if not ONLY_ASKS_OR_SETS.match(each)} <= {
        "cuLaunchCooperativeKernelMultiDevice"
    }
