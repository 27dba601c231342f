"""Analyses the files of a job, each alone and a few at a time, and keeps the rank to diagnose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from launchplot.errors import InputError
from launchplot.process_pool import in_parallel
from launchplot.results import load_run
from launchplot.text import printable
from launchplot.timeline.account.attribution import find_account
from launchplot.timeline.account.findings import examine, joined
from launchplot.timeline.account.gains import Gains, find_gains
from launchplot.timeline.calls.window import Selection
from launchplot.timeline.formats.files import TraceFile, check_size, list_traces, load_trace
from launchplot.timeline.formats.trace import NONE, NoGpuTraceError
from launchplot.timeline.output.figure_data import Lanes, lay_out
from launchplot.timeline.summary.details import Details, find_details
from launchplot.timeline.summary.model import Baseline, RankRow, Summary
from launchplot.timeline.summary.ranks import (
    FileTotals,
    limiting_rank,
    merged,
    numbered,
    rank_row,
    straggler,
)
from launchplot.timeline.summary.totals import summarise

MAX_DEPTH = 2**31


@dataclass(frozen=True)
class Request:
    selection: Selection
    baseline: Baseline | None
    with_lanes: bool
    untraced_ns: int | None = None


def load_baseline(path: Path) -> tuple[Baseline, list[str]]:
    """The figures, and the file's own warnings."""
    run = load_run(path)
    depth, call = run.metric("depth/kernel", "depth"), run.metric("latency/kernel", "call")
    if depth is not None and not 1 <= depth.value < MAX_DEPTH:
        depth = None  # Launches were serialised, so this is no queue's limit.
    if call is not None and call.value <= 0:
        call = None
    if depth is None and call is None:
        raise InputError(
            f"{run.path}: has neither a depth (depth/kernel) nor a launch cost (latency/kernel); "
            "`launchbench --quick` measures both"
        )
    baseline = Baseline(
        file=run.source,
        gpu=run.gpu.name,
        depth=round(depth.value) if depth else None,
        depth_at_least=bool(depth and depth.at_least),
        call_ns=call.value if call else None,
    )
    return baseline, [f"{run.source}: {warning}" for warning in run.warnings]


@dataclass(frozen=True)
class Analysis:
    """All that is kept of a trace. It does not grow with the trace's length."""

    ranks: list[RankRow]
    gpu: int  # index into ranks: the GPU that the rest is about
    summary: Summary
    details: Details
    gains: Gains
    lanes: Lanes | None


def analyse(path: Path, request: Request, gpu: int | None = None) -> Analysis:
    """For the file's GPU at this position, or else the one that limits the file's own ranks."""
    try:
        return _analyse(path, request, gpu)
    except MemoryError:
        raise InputError(f"{path}: out of memory; trace a shorter stretch") from None


def _analyse(path: Path, request: Request, gpu: int | None) -> Analysis:
    known_limit = request.baseline.limit if request.baseline else None
    findings = examine(joined(load_trace(path), path), path, request.selection, known_limit)
    accounts = [find_account(findings, device) for device in findings.devices]
    ranks = [
        rank_row(findings, device, account, path)
        for device, account in zip(findings.devices, accounts, strict=True)
    ]
    gpu = limiting_rank(ranks) if gpu is None else gpu
    device, account = findings.devices[gpu], accounts[gpu]
    summary = summarise(findings, device, account, ranks, request.baseline)
    launch_ns = (request.baseline and request.baseline.call_ns) or summary.launch_call_ns or 0
    return Analysis(
        ranks=ranks,
        gpu=gpu,
        summary=summary,
        details=find_details(findings, device, account),
        gains=find_gains(findings, device, account, request.untraced_ns, launch_ns),
        lanes=lay_out(findings, accounts, gpu) if request.with_lanes else None,
    )


@dataclass(frozen=True)
class Job:
    ranks: list[RankRow]
    rank: RankRow  # the one that is diagnosed
    straggler: int | None
    analysis: Analysis  # of its file
    summary: Summary  # that file's, with the counts of all
    renumbered: bool  # the files gave the same rank twice
    passed_over: list[str]


def check_sizes(paths: Sequence[Path]) -> list[TraceFile]:
    """Lists the files, and refuses one that is too large before any time goes into the others."""
    files = list_traces(paths)
    for file in files:
        check_size(file.path)
    return files


def read_job(files: list[TraceFile], request: Request) -> Job:
    ranks: list[RankRow] = []
    origins: list[tuple[Path, int]] = []  # for each rank: its file, and its position there
    totals, firsts, passed_over = [], [], []
    kept: dict[tuple[Path, int], Analysis] = {}
    read = partial(_read, request, files)
    with in_parallel(read, len(files), "reading a trace") as results:
        for file, result in zip(files, results, strict=True):
            if isinstance(result, str):
                passed_over.append(printable(result))
                continue
            firsts.append(len(ranks))
            ranks += result.ranks
            origins += [(file.path, gpu) for gpu in range(len(result.ranks))]
            totals.append(FileTotals.of(result.summary))
            # Only the likeliest is kept. If another turns out to be the one, it is read again.
            if origins[limiting_rank(ranks)] == (file.path, result.gpu):
                kept = {(file.path, result.gpu): result}
    if not ranks:
        raise InputError(passed_over[0] + "; nor is any other file a GPU trace" * (len(files) > 1))

    position, slowest = limiting_rank(ranks), straggler(ranks)
    path, gpu = origins[position]
    analysis = kept.get((path, gpu)) or analyse(path, request, gpu)
    stated = [ranks[first].rank for first in firsts if ranks[first].rank != NONE]
    ranks, summary = numbered(ranks), analysis.summary
    if len(totals) > 1:
        leads, one_each = [ranks[first] for first in firsts], len(firsts) == len(ranks)
        labels = [f"rank {each.rank}" if one_each else Path(each.file).name for each in leads]
        summary = merged(summary, totals, labels)
    return Job(
        ranks=sorted(ranks, key=lambda rank: rank.rank),
        rank=ranks[position],
        straggler=None if slowest is None else ranks[slowest].rank,
        analysis=analysis,
        summary=summary,
        renumbered=len(set(stated)) < len(stated),
        passed_over=passed_over,
    )


def _read(request: Request, files: list[TraceFile], index: int) -> Analysis | str:
    """The analysis, or why the file was passed over."""
    file = files[index]
    try:
        return analyse(file.path, request)
    except NoGpuTraceError as error:
        if file.in_folder:
            return str(error)
        raise
