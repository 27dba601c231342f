"""The findings that explain a figure, by the rules of launchbench's conclusions/causes.cpp.

tests/data/causes.json holds the cases that both must meet.
"""

from collections.abc import Iterator

from launchplot.results.model import Figures, Finding, Metric, Run
from launchplot.results.ways_to_run import WAYS_TO_RUN

LAW = "depth/law"

_LAW_FIGURES = ("slots", "buffer_bytes", "launch_bytes", "crossover_bytes", "worst_error")


def find_causes(run: Run) -> Iterator[Finding]:
    for code, figures in (("depth_law", depth_law(run)), ("gap_levels", _gap_levels(run))):
        if figures:
            yield Finding(code, figures)
    yield from _ways_to_run(run)


def depth_law(run: Run) -> Figures:
    """Empty where nothing can be said. `holds` is None where no size filled the buffer."""
    row = run.catalogue_row(LAW)
    if not row or row.disturbed:
        return {}
    values = {key: row.metrics[key].value for key in _LAW_FIGURES if key in row.metrics}
    answer = row.verdict.observed if row.verdict else ""
    if answer == "no":
        return {"holds": False, "worst_error": values.get("worst_error")}
    if answer == "yes":
        return {"holds": True, **values} if len(values) == len(_LAW_FIGURES) else {}
    if answer or "buffer_bytes" in values or "slots" not in values or row.metrics["slots"].at_least:
        return {}
    return {"holds": None, "slots": values["slots"]}


def _gap_levels(run: Run) -> Figures:
    # The same rise is a larger share of a graph's gap than of a stream's, so that shows it best.
    fast = run.trusted("gap/graph/streams_used:1", "gap")
    gaps: dict[float, Metric] = {
        launches: row.metrics["gap"]
        for row in run.measurements.values()
        if not row.own and row.name.startswith("gap/graph/other_launches:") and len(row.axes) == 1
        if isinstance(launches := row.axes.get("other_launches"), float) and "gap" in row.metrics
    }
    if not fast or not gaps or any(gap.disturbed for gap in gaps.values()):
        return {}
    raised = [n for n, gap in gaps.items() if gap.value > 1.1 * fast.value and gap.low > fast.high]
    is_level = all(0.9 * fast.value <= g.low and g.high <= 1.1 * fast.value for g in gaps.values())
    if not raised and not is_level:
        return {}
    return {
        "fast_ns": fast.value,
        "slow_ns": gaps[min(raised)].value if raised else None,
        "launches": min(raised, default=None),
        "most_launches": max(gaps),
    }


def _ways_to_run(run: Run) -> list[Finding]:
    """Best first: the slower of host and device sets the pace."""
    found = []
    for name in WAYS_TO_RUN:
        gap, host, set_up = (run.trusted(name, key) for key in ("gap", "host_time", "set_up"))
        if gap and host:
            figures = {
                "pace_ns": max(gap.value, host.value),
                "host_ns": host.value,
                "gap_ns": gap.value,
                "set_up_ns": set_up.value if set_up else None,
            }
            found.append(Finding("way_to_run", figures, name))
    return sorted(found, key=lambda each: each.number("pace_ns") or 0) if len(found) > 1 else []
