"""The report's sections on watched programs: all of them together, then one for each."""

from collections.abc import Iterator, Sequence

from launchplot.chart_data.ranks import Process, job_of, processes_of
from launchplot.chart_data.stacks import flame_tree
from launchplot.figures.over_time import draw_over_time
from launchplot.report import watched_tables
from launchplot.report.charts import Chart, Flame, Section, slug
from launchplot.results import Run

_MOST_IN_DETAIL = 16
_FLAMES = {
    "host_ns": ("The host's time, by stack", "the time that the host spent in it"),
    "idle_ns": ("The GPU's idle time, by stack", "how long the GPU idled while the host was in it"),
}


def watched_sections(runs: Sequence[Run]) -> Iterator[Section]:
    processes = processes_of(runs)
    job = job_of(processes)
    straggler = job.straggler if job else None
    busiest = sorted(
        processes, key=lambda each: (each is not straggler, -each.entry.figures.get("launches", 0))
    )[:_MOST_IN_DETAIL]
    if len(processes) > 1:
        omitted = (
            f"Only {_MOST_IN_DETAIL} have a section below. For another, make a report of its file."
        )
        yield Section(
            "processes",
            "The ranks together" if job else "The processes together",
            (),
            description=omitted * (len(processes) > _MOST_IN_DETAIL),
            leading_tables=[watched_tables.process_table(processes, straggler)],
            sentences=[job.sentence] if job else [],
        )
    for process in sorted(processes, key=lambda each: each is not straggler):
        if any(process is each for each in busiest):
            yield _section(process)


def _section(process: Process) -> Section:
    entry, anchor = process.entry, f"watched-{slug(process.label)}"
    over_time = Chart(
        f"{anchor}-over-time",
        lambda _: draw_over_time(f"{process.label}, as it ran", entry.over_time),
        "The busy share and the queue's depth are estimates, from the launches that were timed. "
        "The depth is the greatest in each stretch of time.",
    )
    flames = [
        Flame(title, meaning, tree)
        for weight, (title, meaning) in _FLAMES.items()
        if (tree := flame_tree(entry.stacks, weight)).amount
    ]
    return Section(
        anchor,
        process.label,
        (),
        charts=[over_time],
        tables=[*watched_tables.detail_tables(entry), watched_tables.figure_table(process)],
        leading_tables=[
            watched_tables.remedy_table(entry),
            watched_tables.account_table(entry),
            *watched_tables.wait_tables(entry),
            *watched_tables.line_tables(entry),
        ],
        sentences=entry.sentences,
        notes=entry.notes,
        flames=flames,
    )
