"""Writes the figure, and a page that needs no other file."""

import base64
from pathlib import Path

import jinja2

from launchplot import __version__
from launchplot.figures.style import save
from launchplot.text import shorten
from launchplot.timeline.causes import Cause
from launchplot.timeline.names import short_kernels
from launchplot.timeline.output.evidence import STYLES, change, share_of
from launchplot.timeline.output.figure import draw
from launchplot.timeline.output.figure_data import Lanes
from launchplot.timeline.output.report import Report
from launchplot.timeline.output.tables import comparison_table, tables, totals
from launchplot.timeline.output.terminal import LEVELS
from launchplot.units import format_time

FIGURE = "timeline"
OPEN_ROWS, MOST_ROWS = 12, 200
NAME_WIDTH = 64


def write_page(report: Report, lanes: Lanes, title: str, directory: Path) -> Path:
    job, diagnosis, comparison = report.job, report.diagnosis, report.comparison
    name = shorten(Path(job.rank.file).name, 60)
    known = diagnosis.limit_certain and diagnosis.limit != Cause.UNKNOWN
    heading = name + f": {diagnosis.verdict}, limited by {diagnosis.limit}" * known
    save(draw(lanes, job.analysis.summary, heading), directory, FIGURE)
    loaders = [
        jinja2.PackageLoader(str(__package__), ""),
        jinja2.PackageLoader("launchplot.report"),
    ]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = environment.get_template("timeline.html").render(
        version=__version__,
        title=title,
        report=report,
        styles=STYLES,
        share_of=share_of,
        format_time=format_time,
        comparison=comparison and (comparison_table(comparison), change(comparison)),
        figure=FIGURE,
        svg=base64.b64encode((directory / f"{FIGURE}.svg").read_bytes()).decode(),
        totals=totals(report),
        tables=tables(report, LEVELS),
        short=lambda rows: short_kernels([row[0] for row in rows], NAME_WIDTH),
        open_rows=OPEN_ROWS,
        most_rows=MOST_ROWS,
    )
    page = directory / "index.html"
    page.write_text(html, encoding="utf-8")
    return page
