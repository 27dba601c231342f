"""The watched processes of a report: their stacks, merged, and the rank that the others wait for.

Each rank may have had a watcher of its own, so no file can name that rank.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from launchplot.compare.rules import DRIFT_THRESHOLD
from launchplot.results import Run
from launchplot.results.watched import Place, Stack, Watched
from launchplot.text import printable
from launchplot.timeline.summary.ranks import STRAGGLER_RATIO, STRAGGLER_SHARE
from launchplot.units import format_time

_HOST_COLLECTIVE = re.compile(r"distributed_c10d\.py | P?MPI_\w+$")
_BACKWARD = re.compile(r"torch/autograd/\S+ backward$")
_LEAST_SHARE = 0.001  # A narrower box is a pixel wide.
_DEEPEST = 150  # Browsers and Python limit nesting.
_NO_STACK = Place("", 0, "no stack")


@dataclass(frozen=True)
class Process:
    label: str
    run: Run
    entry: Watched

    @cached_property
    def collective_share(self) -> float:
        """The GPU's time in collectives. Where the host runs them, its idle time meanwhile."""
        entry = self.entry
        time = entry.account.get("collectives") or _idle_in_host_collectives(entry.stacks)
        return time / (entry.span_ns or 1)


def _idle_in_host_collectives(stacks: Sequence[Stack]) -> float:
    places = {place for stack in stacks for place in stack.frames}
    exchanging = {p for p in places if _HOST_COLLECTIVE.search(f"{p.file} {p.function}")}
    # DistributedDataParallel waits for its exchange at the end of backward(), in native code.
    if any(place.file.endswith("torch/nn/parallel/distributed.py") for place in places):
        exchanging |= {
            place for place in places if _BACKWARD.search(f"{place.file} {place.function}")
        }
    return sum(s.figures["idle_ns"] for s in stacks if not exchanging.isdisjoint(s.frames))


@dataclass(frozen=True)
class Job:
    ranks: Sequence[Process]
    straggler: Process | None
    sentence: str


def processes_of(runs: Sequence[Run]) -> list[Process]:
    """Ranks first, in order. A label has only as many parts as tell it from the others."""
    found = [(run, entry) for run in runs for entry in run.watched]
    found.sort(key=lambda pair: (pair[1].rank is None, pair[1].rank))
    labels = [e.program if e.rank is None else f"{e.program}, rank {e.rank}" for _, e in found]
    for parts in (
        [printable(run.path.name) for run, _ in found],
        [f"GPU {entry.gpu}" for _, entry in found],
        [f"process {entry.pid}" for _, entry in found],
        [run.source for run, _ in found],
    ):
        kinds = Counter(label for label, _ in set(zip(labels, parts, strict=True)))
        labels = [f"{a}, {b}" if kinds[a] > 1 else a for a, b in zip(labels, parts, strict=True)]
    return [Process(label, *pair) for label, pair in zip(labels, found, strict=True)]


def job_of(processes: Sequence[Process]) -> Job | None:
    """None unless two or more of them are ranks of one job."""
    by_rank: dict[int, list[Process]] = defaultdict(list)
    for process in processes:
        if process.entry.rank is not None:
            by_rank[process.entry.rank].append(process)
    if any(len({each.run.path for each in same}) > 1 for same in by_rank.values()):
        return None  # The same rank in two files is two runs.
    # A rank may also touch another GPU, or have a child that does.
    ranks = [max(same, key=_launches) for same in by_rank.values()]
    if not ranks and len({process.run.path for process in processes}) == 1:
        ranks = [process for process in processes if process.collective_share]
    if len(ranks) < 2:
        return None
    coupled = any(rank.collective_share >= STRAGGLER_SHARE for rank in ranks)
    return _by_collectives(ranks) if coupled else _by_pace(ranks)


def _launches(process: Process) -> float:
    return process.entry.figures.get("launches", 0)


def _name(rank: Process) -> str:
    return rank.label if rank.entry.rank is None else f"rank {rank.entry.rank}"


def _by_collectives(ranks: Sequence[Process]) -> Job:
    """A collective ends on all ranks together, so it is shortest on the last to arrive."""
    last = min(ranks, key=lambda rank: rank.collective_share)
    others = [rank.collective_share for rank in ranks if rank is not last]
    own, usual = last.collective_share, median(others)
    if usual - own < STRAGGLER_SHARE or own > STRAGGLER_RATIO * usual:
        spread = f"{own:.0%} to {max(others):.0%}"
        return Job(
            ranks, None, f"No single rank is a straggler. They spend {spread} in collectives."
        )
    return Job(
        ranks,
        last,
        f"The straggler is {_name(last)}: the others wait for it. They typically spend {usual:.0%} "
        f"of their time in collectives, and it spends {own:.0%}.",
    )


def _by_pace(ranks: Sequence[Process]) -> Job:
    paced = [(each.entry.span_ns / each.entry.steps, each) for each in ranks if each.entry.steps]
    paced.sort(key=lambda pair: pair[0])
    if len(paced) > 1:
        (pace, last), usual = paced[-1], median(pace for pace, _ in paced[:-1])
        if pace > (1 + DRIFT_THRESHOLD) * usual:
            return Job(
                ranks,
                last,
                f"The straggler is {_name(last)}: its step takes {format_time(pace)}, and the "
                f"others' typically {format_time(usual)}.",
            )
    return Job(
        ranks,
        None,
        "No straggler was found: no rank's step is much longer than the others', and none spends "
        f"{STRAGGLER_SHARE:.0%} of its time in collectives. If they wait for each other in some "
        "other way, that shows among their pauses.",
    )


@dataclass
class Box:
    place: Place
    amount: float = 0
    callees: dict[Place, "Box"] = field(default_factory=dict)


def flame_tree(stacks: Sequence[Stack], weight: str) -> Box:
    """Each box's callees are in order, the largest first."""
    root = Box(Place("", 0, "all"))
    for stack in stacks:
        box, amount = root, stack.figures[weight]
        box.amount += amount
        for place in stack.frames[:_DEEPEST] or [_NO_STACK]:
            box = box.callees.setdefault(place, Box(place))
            box.amount += amount
    _prune(root, _LEAST_SHARE * root.amount)
    return root


def _prune(box: Box, least: float) -> None:
    kept = sorted((c for c in box.callees.values() if c.amount > least), key=lambda c: -c.amount)
    box.callees = {callee.place: callee for callee in kept}
    for callee in kept:
        _prune(callee, least)


def folded(stacks: Sequence[Stack], weight: str, root: str = "") -> Iterator[str]:
    """As flamegraph.pl and speedscope read them: frames between semicolons, a space, a number."""
    amounts: Counter[str] = Counter()
    for stack in stacks:
        names = [root] * bool(root) + [_frame_name(place) for place in stack.frames or [_NO_STACK]]
        amounts[";".join(name.replace(";", ",") for name in names)] += round(stack.figures[weight])
    return (f"{frames} {amount}" for frames, amount in amounts.items() if amount)


def _frame_name(place: Place) -> str:
    """It ends in a bracket, since a number there would be read as a second weight."""
    return f"{place.function or 'unknown'} ({place.location or 'no file'})"
