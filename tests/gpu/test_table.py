"""The recorder's table says which calls wait. The `blocks/` rows show which do."""

from functools import partial

import pytest

import launchbench

KINDS = {"h2d": 1, "d2h": 2, "d2d": 3}  # cudaMemcpyKind's.


@pytest.fixture(scope="module")
def cupy():
    return pytest.importorskip("cupy")


def waits_in(call):
    with launchbench.expect() as counted:
        call()
    return counted.waits


def blocks(row):
    return {"blocks": 1, "returns": 0}[row["verdict"]["observed"]]


def copy_of(cupy, is_async, direction, size, memory=None):
    import numpy

    device, other = cupy.cuda.alloc(size), cupy.cuda.alloc(size)
    pinned, pageable = cupy.cuda.alloc_pinned_memory(size), numpy.ones(size, "b")
    address = {"pinned": pinned.ptr, "pageable": pageable.ctypes.data, None: other.ptr}[memory]
    ends = (address, device.ptr) if direction == "d2h" else (device.ptr, address)
    stream, runtime = cupy.cuda.Stream(), cupy.cuda.runtime
    copy = partial(runtime.memcpyAsync, stream=stream.ptr) if is_async else runtime.memcpy
    waits = waits_in(lambda: copy(*ends, size, KINDS[direction]))
    runtime.deviceSynchronize()
    return waits


def test_copies(cupy, suite):
    rows = {n: row for n, row in suite.results.by_name.items() if n.startswith("blocks/memcpy")}
    assert len(rows) == 30
    for name, row in rows.items():
        route = row["axes"]["direction"], row["axes"]["bytes"], row["axes"].get("memory")
        assert copy_of(cupy, "async" in name, *route) == blocks(row), name


def test_the_largest_upload_from_pageable_memory_that_does_not_wait(cupy, suite):
    largest = int(suite.results.value("blocks/pageable_upload_limit", "largest"))
    sizes = largest, largest + 4096
    assert [copy_of(cupy, True, "h2d", size, "pageable") for size in sizes] == [0, 1]


def test_other_calls(cupy, suite):
    runtime, stream, size = cupy.cuda.runtime, cupy.cuda.Stream(), 4096
    memory = cupy.cuda.alloc(size)
    made = []
    calls = {
        "memset": lambda: runtime.memset(memory.ptr, 0, size),
        "memset_async": lambda: runtime.memsetAsync(memory.ptr, 0, size, stream.ptr),
        "malloc": lambda: made.append(runtime.malloc(size)),
        "free": lambda: runtime.free(made.pop()),
        "malloc_async": lambda: made.append(runtime.mallocAsync(size, stream.ptr)),
        "free_async": lambda: runtime.freeAsync(made.pop(), stream.ptr),
        "malloc_host": lambda: made.append(runtime.hostAlloc(size, 0)),
        "free_host": lambda: runtime.freeHost(made.pop()),
        "stream_create": lambda: made.append(runtime.streamCreate()),
        "stream_destroy": lambda: runtime.streamDestroy(made.pop()),
        "event_create": lambda: made.append(runtime.eventCreate()),
        "event_destroy": lambda: runtime.eventDestroy(made.pop()),
    }
    counted = {name: waits_in(call) for name, call in calls.items()}
    assert counted == {name: blocks(suite.results[f"blocks/{name}"]) for name in calls}
