"""Draws the charts and writes the page that embeds them."""

import base64
import re
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import jinja2

from launchplot import __version__
from launchplot.chart_data.subjects import Subject, Subjects, generation_order, subjects_of
from launchplot.console import progress
from launchplot.figures.frame import colour
from launchplot.figures.style import save
from launchplot.process_pool import MOST_WORKERS, in_parallel
from launchplot.report.answers import Answer, machine_answers, own_answers
from launchplot.report.charts import Section
from launchplot.report.sections import sections_for
from launchplot.results.inputs import Inputs
from launchplot.results.machine import host_warning
from launchplot.results.warnings import disturbed_list, run_warnings
from launchplot.text import counted, some_of
from launchplot.units import format_time

_FIGURE_LINK = re.compile(rb'<a class="download" href="([a-z0-9-]+)\.(svg|png)"')


@dataclass(frozen=True)
class Picture:
    stem: str
    title: str
    caption: str
    svg_base64: str


def write_report(inputs: Inputs, directory: Path) -> Path:
    subjects = subjects_of(inputs.runs)
    sections = sections_for(subjects)
    pictures = _draw_pictures(sections, directory)
    page = directory / "index.html"
    _remove_stale_figures(page, pictures)

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("launchplot.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    cards = groupby(_cards(subjects), lambda card: card[0].generation)
    html = environment.get_template("page.html").render(
        version=__version__,
        title=some_of(list(dict.fromkeys(run.gpu.name for run in inputs.runs))),
        files=counted(len(inputs.runs), "result file"),
        pooled=any(len(subject.runs) > 1 for subject in subjects.told_apart()),
        generations=[(generation, list(group)) for generation, group in cards],
        colour=colour,
        only_watched=not (subjects.catalogue or subjects.own or subjects.frameworks),
        format_time=format_time,
        hue=lambda file: zlib.crc32(file.encode()) % 360,
        warnings=_warnings(inputs, subjects),
        passed_over=inputs.passed_over,
        pictures=pictures,
        sections=[
            section
            for section in sections
            if section.sentences
            or any(chart.stem in pictures for chart in section.charts)
            or any(table.rows for table in (*section.leading_tables, *section.tables))
        ],
    )
    page.write_text(html, encoding="utf-8")
    return page


def _draw_pictures(sections: Sequence[Section], directory: Path) -> dict[str, Picture]:
    """By stem, without the charts that have nothing to show."""
    charts = [(chart, section.subjects) for section in sections for chart in section.charts]

    def job(index: int) -> Picture | None:
        chart, subjects = charts[index]
        figure = chart.draw(subjects)
        if figure is None:
            return None
        save(figure, directory, chart.stem)
        svg = base64.b64encode((directory / f"{chart.stem}.svg").read_bytes()).decode()
        return Picture(chart.stem, str(figure.get_label()), chart.caption, svg)

    # A worker would soon hold a copy of every run, which is too much for a fleet.
    is_fleet = any(len(subject.runs) > 1 for section in sections for subject in section.subjects)
    workers = 1 if is_fleet else MOST_WORKERS
    with in_parallel(job, len(charts), "drawing the figures", workers) as results:
        drawn = [next(results) for _ in progress(charts, "Drawing")]
    return {picture.stem: picture for picture in drawn if picture}


def _cards(subjects: Subjects) -> list[tuple[Subject, list[Answer]]]:
    apart = subjects.told_apart()
    own = apart[len(subjects.catalogue) :][: len(subjects.own)]
    cards = [(subject, machine_answers(subject)) for subject in subjects.catalogue]
    cards += [(subject, answers) for subject in own if (answers := own_answers(subject))]
    return sorted(cards, key=lambda card: generation_order(card[0].pooled))


def _remove_stale_figures(earlier_page: Path, stems: Collection[str]) -> None:
    """A figure that an earlier report left here would pass for one of this report's."""
    for link in _FIGURE_LINK.finditer(earlier_page.read_bytes() if earlier_page.is_file() else b""):
        stem, kind = link[1].decode(), link[2].decode()
        if stem not in stems:
            earlier_page.with_name(f"{stem}.{kind}").unlink(missing_ok=True)


def _warnings(inputs: Inputs, subjects: Subjects) -> list[str]:
    rows = [row for run in inputs.runs for row in run.measurements.values()]
    failed = list(dict.fromkeys(row.name for row in rows if row.status == "failed"))
    failures = f"{counted(len(failed), 'measurement')} failed: {some_of(failed)}." if failed else ""
    if disturbed := disturbed_list(rows):
        disturbed += " Disturbed figures are marked !, and no conclusion is drawn from them."
    # Only runs that share a chart are set against each other.
    hosts = [
        host_warning([run for subject in group for run in subject.runs])
        for group in (subjects.catalogue, subjects.own, subjects.frameworks)
    ]
    return list(
        dict.fromkeys(filter(None, [failures, disturbed, *run_warnings(inputs.runs), *hosts]))
    )
