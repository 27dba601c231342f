"""Adds what the two releases of launchbench 0.1 left out of their files.

The first wrote no `families`, `findings` or `warning_codes`, and marked no row as a user's and no
metric as a headline. The second wrote all those, but not a finding's `text` or a row's `mechanism`.
Neither stored `waits` where there were none.

Those files never change, so nothing here follows the catalogue or the writer's rules as they grow.
"""

import re
from dataclasses import replace

from launchplot.results.fields import Fields
from launchplot.results.migration import findings, rows
from launchplot.results.model import Run, RunWarning

# Only those warnings need a code whose sentence varies, or which a flag in the file repeats.
_WARNING_CODES = {
    "A profiler is attached": "profiler",
    "--brief takes": "brief",
    "The host is busy": "busy_host",
    "The CPU mask reaches beyond": "numa",
    "Unstable timings": "unstable_timings",
}


def migrate(run: Run, root: Fields) -> Run:
    header = root.child("context").child("launchbench")
    is_0_1 = [int(part) for part in re.findall("[0-9]{1,9}", header.text("version"))] < [0, 2]
    found = [rows.with_axes(row) if is_0_1 else row for row in run.measurements.values()]
    if is_0_1 and not root.has("families"):
        migrated = [rows.with_headlines(row) for row in rows.with_owners(found)]
    else:
        migrated = found
    run = replace(
        run,
        measurements={
            row.name: rows.with_mechanism(rows.with_waits(row, is_0_1)) for row in migrated
        },
    )
    if not header.has("warning_codes"):
        run = replace(run, warnings=tuple(map(_with_code, run.warnings)))
    drawn = run.findings if root.has("findings") else findings.draw(run)
    return replace(run, findings=tuple(findings.with_text(each, run) for each in drawn))


def _with_code(warning: RunWarning) -> RunWarning:
    codes = (code for start, code in _WARNING_CODES.items() if warning.sentence.startswith(start))
    return replace(warning, code=next(codes, warning.code))
