"""The charts of the measurements that separate causes, and of the other ways to dispatch work."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from launchplot.chart_data.selection import rows_of
from launchplot.chart_data.subjects import Subject
from launchplot.report.charts import Chart, dots, listed_dots

_TIMES = {"call": "call: until it returns", "complete": "complete: until it is done"}
_PAUSES = {
    "sleep": "the thread sleeps",
    "spin": "the thread spins",
    "sleep_busy_gpu": "it sleeps, and the GPU stays busy",
    "cache_flush": "no pause, but the CPU's caches are emptied",
    "sleep_warm_up": "it sleeps, then warms up in another stream",
}
_LEVELS = r"gap/(\w+/(?:streams_used|other_launches):.*)"
_NO_WAIT = "gap/dependent/wait:no"


def _draw_gaps(subjects: Sequence[Subject]) -> Figure | None:
    labels = {name: row.mechanism for name, row in rows_of(subjects).items() if row.mechanism}
    labels[_NO_WAIT] = "dependent launches that skip their wait"
    title = "From one kernel's start to the next"
    return listed_dots(title, labels, {"gap": "start to start"})(subjects)


def _draw_updates(subjects: Sequence[Subject]) -> Figure | None:
    if not any(each.metric("graph/update_node/nodes:100", "update") for each in subjects):
        return None
    pattern = r"graph/((?:chain|update_node)/nodes:100)"
    return dots("Changing a graph that is already built", pattern, update="update")(subjects)


_AFTER = "latency/kernel/after:"
LATENCY_ROWS = rf"{_AFTER}.*|latency/(persistent|wait_value|copies/.*|full_gpu/.*)"
LATENCY_CHARTS = (
    Chart(
        "after-a-pause",
        listed_dots(
            "Why a launch after a pause is slow",
            {_AFTER + what: label for what, label in _PAUSES.items()},
            _TIMES | {"complete_ratio": "complete, over that with no pause"},
        ),
        "Each pause lasts 10 ms. If spinning helps, the cause is the thread's sleep. If a busy GPU "
        "helps, it is the GPU going idle.",
    ),
    Chart(
        "without-a-launch",
        listed_dots(
            "Starting work without a launch",
            {
                "latency/persistent": "a persistent kernel, told through mapped memory",
                "latency/wait_value": "a kernel queued behind cuStreamWaitValue32",
            },
            {"complete": "until the host sees the answer"},
        ),
        "The kernel is already running, or already queued, when the host gives the signal.",
    ),
    Chart(
        "many-copies",
        dots("Many small copies", r"latency/copies/api:(.*)", **_TIMES),
        "The same copies, issued one by one and in one call.",
    ),
    Chart(
        "full-gpu",
        dots("A small kernel while the GPU is full", r"latency/full_gpu/stream:(.*)", **_TIMES),
        "By the kind of stream that the small kernel is launched into.",
    ),
)

GRAPH_ROWS = "|".join([_NO_WAIT, _LEVELS, r"graph/(wide|fork_join|update_node)/.*"])
GAP_CHARTS = (
    Chart(
        "gap",
        _draw_gaps,
        "Small kernels. Except with the persistent kernel, they are queued ahead of time, so the "
        "host plays no part.",
    ),
    Chart(
        "gap-levels",
        dots("The gap in a fresh process", _LEVELS, gap="start to start"),
        "streams_used is how many streams the process has launched kernels in. other_launches is "
        "how many kernels it has launched in a second stream.",
    ),
)
GRAPH_CHARTS = (
    Chart(
        "graph-shapes",
        dots(
            "Graphs that are not a chain",
            r"graph/((?:wide|fork_join)/.*)",
            instantiate="instantiate",
            **_TIMES,
        ),
        "In a wide graph all nodes but the first run side by side. In a fork_join graph, "
        "groups of 4 run side by side, one group after another.",
    ),
    Chart(
        "graph-update",
        _draw_updates,
        "chain updates the whole graph, and update_node changes one node of it. The replay "
        "after an update can cost far more than the update: see update_node's call in the table.",
    ),
)
