"""Draws the charts to files, on several cores where that is safe."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from launchplot.console import progress
from launchplot.figures.style import save
from launchplot.process_pool import MOST_WORKERS, in_parallel
from launchplot.report.sections import Section


@dataclass(frozen=True)
class Picture:
    stem: str
    title: str
    caption: str
    svg_base64: str


def draw_pictures(sections: Sequence[Section], directory: Path) -> dict[str, Picture]:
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
