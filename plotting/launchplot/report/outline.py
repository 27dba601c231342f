"""The catalogue's sections in order: the measurements that each expects, and its charts.

A new measurement or family needs no entry here. It is charted from its axes.
"""

import re
from dataclasses import dataclass
from functools import partial

from launchplot.figures.burst import draw_burst, draw_prediction, draw_wall
from launchplot.figures.distributions import draw_tails
from launchplot.figures.launch import draw_launch
from launchplot.report import cause_charts
from launchplot.report.charts import Chart, Curves, dots, sweeps
from launchplot.results import Measurement


@dataclass(frozen=True)
class Topic:
    anchor: str
    title: str
    pattern: str  # A measurement belongs to the first topic that matches its whole name.
    charts: tuple[Chart, ...] = ()
    families: tuple[str, ...] = ()  # It also takes the rows of these that no topic matches.

    def expects(self, row: Measurement) -> bool:
        """The file itself says which rows are ways to run small kernels."""
        return (
            self.anchor == "graphs" if row.mechanism else bool(re.fullmatch(self.pattern, row.name))
        )


_SPIN = "latency/spin/kernel_ns:"
_GRAPH = "graph/chain/nodes:"
_TIMES = ("complete", "call")
_CALL_AND_COMPLETE = {"call": "call: until it returns", "complete": "complete: until it is done"}
_RATIOS = ("complete_ratio", "call_ratio")
_LAUNCH_AXES = (
    ("Parameters", "param_bytes", "parameter bytes", "bytes"),
    ("Grid", "blocks", "blocks", ""),
    ("Shared memory", "shared_bytes", "dynamic shared memory", "bytes"),
    ("After a pause", "quiet_ns", "quiet time before the launch", "ns"),
)
_PAIRED = (
    "Below 1 is faster than the plain launch of an empty kernel. The two were timed in turns, "
    "so slow changes in the host's speed affect both alike."
)
_OPERATIONS = r"copy/.*|memset/.*|event/.*"
_QUEUED = rf"kernel|kernel_in_event_pair|kernel_then_copy|{_OPERATIONS}|host_function|graph/.*"

_LAUNCH = (
    Chart(
        "launch",
        partial(draw_launch, name="latency/kernel", title="One launch of an empty kernel"),
        "Whiskers are intervals, and ± is how far the GPU's clock may be off from the host's. "
        "start, run and notice come from separate launches, in which the kernel reads that clock, "
        "so they need not add up to complete.",
    ),
    Chart(
        "launch-10us",
        partial(draw_launch, name=f"{_SPIN}10000", title="One launch of a 10 µs kernel"),
        "The same time line for a kernel that spins for a known time.",
    ),
    Chart(
        "tails",
        draw_tails,
        "All samples of one run. The lowest mark is the slowest sample; the file holds nothing "
        "between it and p99.",
    ),
    Chart(
        "kernel-length",
        sweeps(
            "Kernels of known length",
            Curves("Return and completion", _SPIN, _TIMES, "kernel length", "ns"),
            Curves(
                "What an event pair adds",
                _SPIN,
                ("events", "events_gated", "events_net"),
                "kernel length",
                "ns",
                y_label="reading less the kernel's length",
                less_x=True,
            ),
        ),
        "events is a plain cudaEvent pair, events_gated the same pair queued ahead of time, and "
        "events_net that less the pair around an empty kernel.",
    ),
)

_BURSTS = (
    Chart(
        "burst",
        draw_burst,
        "One thread launches into one stream as fast as it can. The height of the band is how "
        "many launches are outstanding, and its width how long each stays so.",
    ),
    Chart(
        "prediction",
        draw_prediction,
        "Marks are measured. Lines are what launchplot predict works out from four other figures: "
        "the launch rate, the gap between kernels, one launch's time and the queue's depth.",
    ),
)

_DEPTH = (
    Chart(
        "wall",
        draw_wall,
        "A spinning kernel (the gate) holds the stream, so nothing leaves the queue. The blocked "
        "call's height is only how long launchbench waited before it let the stream go (shaded).",
    ),
    Chart(
        "depth-by-operation",
        dots(
            "Depth by operation", f"depth/({_QUEUED})", depth="calls that return before one blocks"
        ),
        "A hollow mark is a lower bound: nothing blocked up to that count. A depth of 0 means "
        "that the first call blocks.",
    ),
    Chart(
        "depth-sweeps",
        sweeps(
            "What changes the depth",
            *(
                Curves(title, f"depth/kernel/{axis}:", ("depth",), label, unit, "depth (calls)")
                for title, axis, label, unit in (
                    ("Parameter bytes", "param_bytes", "parameters of each kernel", "bytes"),
                    ("Streams", "streams", "streams, counted together", ""),
                    ("Queue scale", "queue_scale", "CUDA_SCALE_LAUNCH_QUEUES", "x"),
                )
            ),
        ),
        "Depth is how many launches fit in the queue. Where it falls as parameters grow, the queue "
        "runs out of bytes before it runs out of slots.",
    ),
)

_WAYS = (
    Chart(
        "ways-to-launch-ratios",
        dots(
            "Which way to launch is faster",
            r"latency/kernel/((?:api|stream):.*)",
            call_ratio="call, over the plain launch's",
            complete_ratio="complete, over the plain launch's",
        ),
        _PAIRED,
    ),
    Chart(
        "ways-to-launch",
        dots("Ways to launch", r"latency/kernel/((?:api|stream):.*)", **_CALL_AND_COMPLETE),
        "An empty kernel, through each API and into each kind of stream. These were timed one "
        "after another, so the host's drift can change their order.",
    ),
    Chart(
        "launch-sweeps-ratios",
        sweeps(
            "What changes a launch, against the plain launch",
            *(
                Curves(title, f"latency/kernel/{axis}:", _RATIOS, label, unit, "ratio")
                for title, axis, label, unit in _LAUNCH_AXES
            ),
        ),
        _PAIRED,
    ),
    Chart(
        "launch-sweeps",
        sweeps(
            "What changes a launch",
            *(
                Curves(title, f"latency/kernel/{axis}:", _TIMES, label, unit)
                for title, axis, label, unit in _LAUNCH_AXES
            ),
        ),
        "Each panel changes one thing about the empty kernel's launch.",
    ),
    Chart(
        "ways-to-wait-ratios",
        dots(
            "Which way to wait is faster",
            r"latency/kernel/wait:(.*)",
            complete_ratio="complete, over the plain launch's",
        ),
        _PAIRED,
    ),
    Chart(
        "ways-to-wait",
        dots(
            "Ways to wait",
            r"latency/kernel/wait:(.*)",
            complete="complete",
            cpu="CPU time",
            cpu_share="cores kept busy",
        ),
        "Completion and CPU time are for one launch and its wait. Cores kept busy is for the wait "
        "on a long kernel: 1 spins, 0 sleeps.",
    ),
    Chart(
        "operations",
        dots("Other operations", f"latency/({_OPERATIONS}|cross_stream)", **_CALL_AND_COMPLETE),
        "Copies, memsets and events, timed as a launch is.",
    ),
    *cause_charts.LATENCY_CHARTS,
)

_GRAPHS = (
    *cause_charts.GAP_CHARTS,
    Chart(
        "graphs",
        sweeps(
            "A chain of empty kernels as a graph",
            Curves("Replay", _GRAPH, (*_TIMES, "stream_complete"), "nodes"),
            Curves("Building", _GRAPH, ("capture", "instantiate", "upload", "update"), "nodes"),
            Curves("First launch", _GRAPH, ("first_complete", "first_call"), "nodes"),
        ),
        "stream_complete is the same kernels launched one by one.",
    ),
    *cause_charts.GRAPH_CHARTS,
)

_THREADS = Chart(
    "threads",
    sweeps(
        "Launch rate by host threads",
        *(
            Curves(
                title,
                f"rate/{kind}/threads:",
                ("rate",),
                "threads",
                y_label="launches, in total",
                one_scale=True,
            )
            for title, kind in (("A stream each", "own_streams"), ("One stream", "shared_stream"))
        ),
    ),
    "Sustained launches of empty kernels.",
)

_COLD = Chart(
    "cold-start",
    dots(
        "Before the first kernel runs",
        r"cold/start/(.*)",
        init="initialisation",
        context="context creation",
        first_launch="first launch",
    ),
    "Each sample is a fresh process.",
)

_DEPTH_ROWS = (
    rf"depth/({_QUEUED}|law|kernel/(param_bytes|streams|queue_scale):.*)|latency/full_queue/.*"
)
_VARIANTS = "|".join(["api", "stream", "wait", *(axis for _, axis, _, _ in _LAUNCH_AXES)])
_WAYS_ROWS = rf"latency/(kernel/({_VARIANTS}):.*|{_OPERATIONS}|cross_stream|device_launch)"
_WAYS_ROWS += f"|{cause_charts.LATENCY_ROWS}"
_GRAPH_ROWS = rf"{cause_charts.GRAPH_ROWS}|{_GRAPH}.*"

TOPICS = (
    Topic("launch", "One launch", rf"latency/kernel|{_SPIN}.*", _LAUNCH),
    Topic("bursts", "Bursts", r"burst/(launches:|trace/).*", _BURSTS, ("burst",)),
    Topic("depth", "Queue depth", _DEPTH_ROWS, _DEPTH, ("depth",)),
    Topic("ways", "Ways to launch and to wait", _WAYS_ROWS, _WAYS, ("latency",)),
    Topic("graphs", "Streams and graphs", _GRAPH_ROWS, _GRAPHS, ("gap", "graph")),
    Topic("threads", "Threads", r"rate/(own_streams|shared_stream)/.*", (_THREADS,), ("rate",)),
    Topic("cold", "Cold start", r"cold/start/.*", (_COLD,), ("cold",)),
    Topic("blocks", "What blocks", r"blocks/.*"),
    Topic("semantics", "What is ordered", r"semantics/.*"),
)
