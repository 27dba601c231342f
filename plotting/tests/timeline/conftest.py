"""Synthetic traces: a model of a host and its queues, and writers for both trace formats."""

import gzip
import json
import random
import sqlite3
from collections import defaultdict, deque
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import count

import pytest

from launchplot.cli import main

MACHINE = 1 << 48
VERDICTS_OF_LIMIT = {
    **dict.fromkeys(
        ("kernels", "copies", "collectives", "unknown"), ("device_bound", "queue_full")
    ),
    **dict.fromkeys(("launches", "allocations", "input", "host_work"), ("launch_bound",)),
    "waits": ("sync_bound",),
    "tracer": ("device_bound", "queue_full", "launch_bound", "sync_bound"),
}


@dataclass
class Recording:
    """Records as a tracer would take them. Times are in nanoseconds."""

    calls: list = field(default_factory=list)
    work: list = field(default_factory=list)
    ranges: list = field(default_factory=list)
    overhead: list = field(default_factory=list)
    scopes: list = field(default_factory=list)  # only PyTorch records these
    members: dict = field(default_factory=dict)  # beside PyTorch's list of events

    def call(self, start, end, id=0, name="cudaLaunchKernel", pid=10, tid=10):
        self.calls.append((start, end, id, name, pid, tid))

    def run(
        self, start, end, id, name="work", kind="KERNEL", stream=7, device=0, pid=10, context=1
    ):
        self.work.append((start, end, id, name, kind, stream, device, pid, context))

    def range(self, start, end, name, pid=10, tid=10, type=59, registered=False):
        self.ranges.append((start, end, name, pid, tid, type, registered))

    def operator(self, start, end, name, tid=10):
        self.scopes.append(("cpu_op", start, end, name, 10, tid))

    def frame(self, start, end, name, tid=10):
        self.scopes.append(("python_function", start, end, name, 10, tid))

    def sqlite(self, path):
        """As the exporter does, leaves out the tables that would be empty."""
        strings = defaultdict(count(1).__next__)
        tables = defaultdict(list)

        def thread(pid, tid):
            return MACHINE | pid << 24 | tid

        for start, end, id, name, pid, tid in self.calls:
            runtime = name.startswith("cuda")
            tables["CUPTI_ACTIVITY_KIND_RUNTIME"].append(
                {"start": start, "end": end, "eventClass": 1 - runtime, "correlationId": id}
                | {"globalTid": thread(pid, tid), "nameId": strings[name + "_v3020" * runtime]}
            )
        for start, end, id, name, kind, stream, device, pid, context in self.work:
            details = {
                "KERNEL": {"demangledName": strings[name], "shortName": strings[name]},
                "MEMCPY": {"copyKind": 2, "srcKind": 2, "dstKind": int("Pageable" not in name)},
                "MEMSET": {},
                "GRAPH_TRACE": {"graphId": 3},
            }
            tables[f"CUPTI_ACTIVITY_KIND_{kind}"].append(
                {"start": start, "end": end, "deviceId": device, "contextId": context}
                | {"streamId": stream, "correlationId": id, "globalPid": thread(pid, 0)}
                | details[kind]
            )
        for start, end, name, pid, tid, type, registered in self.ranges:
            text, text_id = (None, strings[name]) if registered else (name, None)
            tables["NVTX_EVENTS"].append(
                {"start": start, "end": end, "eventType": type, "globalTid": thread(pid, tid)}
                | {"text": text, "textId": text_id}
            )
        for start, end, name in self.overhead:
            tables["PROFILER_OVERHEAD"].append(
                {"start": start, "end": end, "globalTid": thread(10, 10), "nameId": strings[name]}
            )
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE StringIds (value TEXT, id INTEGER PRIMARY KEY)")
            database.executemany("INSERT INTO StringIds VALUES (?, ?)", strings.items())
            for table, rows in tables.items():
                database.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
                values = ", ".join(f":{column}" for column in rows[0])
                database.executemany(f"INSERT INTO {table} VALUES ({values})", rows)
        return path

    def events(self):
        def event(category, start, end, name, pid, tid, **args):
            times = {"ph": "X", "ts": start / 1000, "dur": (end - start) / 1000}
            return times | {"cat": category, "name": name, "pid": pid, "tid": tid, "args": args}

        for start, end, id, name, pid, tid in self.calls:
            category = "cuda_runtime" if name.startswith("cuda") else "cuda_driver"
            yield event(category, start, end, name, pid, tid, correlation=id)
        for start, end, id, name, kind, stream, device, _, _ in self.work:
            category = "kernel" if kind == "KERNEL" else f"gpu_{kind.lower()}"
            args = {"correlation": id, "stream": stream, "device": device}
            yield event(category, start, end, name, device, stream, **args)
        for start, end, name, pid, tid, _, _ in self.ranges:
            yield event("user_annotation", start, end, name, pid, tid)
        for start, end, name in self.overhead:
            yield event("overhead", start, end, name, -1, 0)
        for scope in self.scopes:
            yield event(*scope)

    def json(self, path):
        path.write_text(json.dumps(self.members | {"traceEvents": list(self.events())}))
        return path


class Program(Recording):
    """One host thread that feeds bounded queues. It counts the calls that really had to wait."""

    def __init__(self, limit=1000, call=6000, between=4000, seed=0, channels=8, noise=0.0):
        super().__init__()
        self.limit, self.call_ns, self.between, self.channels = limit, call, between, channels
        self.random, self.noise = random.Random(seed), noise
        self.now, self.ids = 1000, count(1)
        self.pending = defaultdict(deque)  # for each channel, when each slot comes free
        self.free_at = defaultdict(int)  # for each stream
        self.waits = []

    def _take_slots(self, name, stream, slots, extra=0):
        start, queue = self.now, self.pending[stream % self.channels]
        ready = start
        while queue and (queue[0] <= ready or len(queue) + slots > self.limit):
            ready = max(ready, queue.popleft())
        if ready > start:
            self.waits.append((start, ready))
        if self.random.random() < self.noise:
            extra += self.random.randrange(10_000, 70_000)
        end = ready + round(self.call_ns * self.random.uniform(0.9, 1.1)) + extra
        id = next(self.ids)
        self.call(start, end, id, name)
        self.now = end + round(self.between * self.random.uniform(0.8, 1.2))
        return id, end, queue

    def launch(self, duration, times=1, stream=7, slots=1, extra=0, api="cudaLaunchKernel", **what):
        for _ in range(times):
            id, returned, queue = self._take_slots(api, stream, slots, extra)
            start = max(returned + 2000, self.free_at[stream] + 500, queue[-1] if queue else 0)
            self.free_at[stream] = start + duration
            queue.extend([start + duration] * slots)
            self.run(start, start + duration, id, stream=stream, **what)
        return self

    def pause(self, duration):
        self.now += duration
        return self

    @contextmanager
    def inside(self, *names):
        """Opens scopes, the outermost first. A name's form says which kind each is."""
        start = self.now
        yield
        for depth, name in enumerate(names):
            is_frame = ".py(" in name or name.startswith("nn.Module")
            add = self.frame if is_frame else self.operator if "::" in name else self.range
            add(start - len(names) + depth, self.now - len(names) - depth, name)

    def record_event(self, stream=7):
        _, returned, queue = self._take_slots("cudaEventRecord", stream, 1)
        queue.append(max(returned, self.free_at[stream]))

    def synchronise(self, until=None, api="cudaDeviceSynchronize"):
        end = max(self.now, until or max(self.free_at.values())) + 4000
        self.call(self.now, end, next(self.ids), api)
        self.now = end + self.between
        return self


@pytest.fixture
def recording():
    return Recording()


@pytest.fixture
def program():
    return Program


@pytest.fixture(params=["sqlite", "json"])
def form(request):
    return request.param


@pytest.fixture
def write(tmp_path):
    numbers = count()
    return lambda trace, form="sqlite": getattr(trace, form)(tmp_path / f"{next(numbers)}.{form}")


@pytest.fixture
def analyse(write, capsys):
    """The command's JSON, for a recording or a path."""

    def run(trace, form="sqlite", *options):
        path = write(trace, form) if isinstance(trace, Recording) else trace
        status = main(["timeline", str(path), "--json", *map(str, options)])
        output = capsys.readouterr()
        assert status == 0, output.err
        result = json.loads(output.out)
        assert sum(result["account"].values()) == result["span_ns"]
        total = result["untraced_ns"] or result["span_ns"]
        assert all(0 < each["saves_ns"] <= total for each in result["remedies"])
        assert result["verdict"] in VERDICTS_OF_LIMIT[result["limit"]]
        return result

    return run


@pytest.fixture
def gain():
    """What a result promises for removing a cause. Without a remedy, that is nothing."""
    return lambda result, cause: next(
        (each["speedup"] for each in result["remedies"] if each["cause"] == cause), 1
    )


@pytest.fixture
def printed(write, capsys):
    """The command's text, for a recording or a path."""

    def run(trace, form="json", *options):
        path = write(trace, form) if isinstance(trace, Recording) else trace
        assert main(["timeline", str(path), *map(str, options)]) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def alter():
    """Runs SQL on an export."""

    def run(path, script):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
        return path

    return run


@pytest.fixture
def gzipped():
    def run(path):
        target = path.with_name(f"{path.name}.gz")
        target.write_bytes(gzip.compress(path.read_bytes()))
        return target

    return run


@pytest.fixture
def small(program):
    return program().launch(50_000, 5).synchronise()


@pytest.fixture
def refusal(capsys):
    """The one line with which the command refuses a file."""

    def run(path, *options):
        assert main(["timeline", str(path), *map(str, options)]) == 2
        output = capsys.readouterr()
        assert output.out == ""
        assert output.err.count("\n") == 1
        return output.err

    return run
