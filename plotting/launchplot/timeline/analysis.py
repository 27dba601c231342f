"""Takes one trace file from its bytes to its figures."""

from dataclasses import dataclass
from pathlib import Path

from launchplot.errors import InputError
from launchplot.timeline.account.attribution import find_account
from launchplot.timeline.account.findings import examine, joined
from launchplot.timeline.account.gains import Gains, find_gains
from launchplot.timeline.calls.window import Selection
from launchplot.timeline.formats.files import load_trace
from launchplot.timeline.output.figure_data import Lanes, lay_out
from launchplot.timeline.summary.baseline import Baseline
from launchplot.timeline.summary.details import Details, find_details
from launchplot.timeline.summary.model import RankRow, Summary
from launchplot.timeline.summary.ranks import limiting_rank, rank_row
from launchplot.timeline.summary.totals import summarise


@dataclass(frozen=True)
class Request:
    selection: Selection
    baseline: Baseline | None
    with_lanes: bool
    untraced_ns: int | None = None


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
