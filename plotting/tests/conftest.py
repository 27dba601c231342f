"""Fixtures: synthetic result files, and the command line run in this process."""

import json
import math
import runpy
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from launchplot.chart_data.subjects import subjects_of
from launchplot.cli import main
from launchplot.report.answers import machine_answers
from launchplot.report.sections import sections_for
from launchplot.results.parsing import parse_run

TESTS = Path(__file__).parent
_synthetic, _own, _watched = (
    SimpleNamespace(**runpy.run_path(str(TESTS / name)))
    for name in ("synthetic.py", "synthetic_own.py", "synthetic_watched.py")
)


class Result(dict):
    """A result file's JSON, with the edits that users make to copies."""

    @property
    def header(self):
        return self["context"]["launchbench"]

    def row(self, name):
        return next(row for row in self["measurements"] if row["name"] == name)

    def metric(self, name, key):
        return self.row(name)["metrics"][key]

    def scale(self, name, key, factor):
        for part in ("value", "low", "high"):
            self.metric(name, key)[part] *= factor
        return self

    def keep(self, *names):
        self["measurements"] = [row for row in self["measurements"] if row["name"] in names]
        self["benchmarks"] = []
        return self

    def end(self, name, status, reason):
        row = self.row(name)
        row.clear()
        row.update(name=name, status=status, reason=reason)
        return self


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    def refused(self, *words):
        """One line with these words, status 2, and no output."""
        quiet = (self.status, self.out, self.err.count("\n")) == (2, "", 1)
        return quiet and all(str(word) in self.err for word in words)


class Report:
    """A report's sections, with figures drawn on demand and never rasterised."""

    def __init__(self, *results):
        runs = [parse_run(each, Path(f"{index}.json")) for index, each in enumerate(results)]
        self.subjects = subjects_of(runs)
        self.sections = {section.anchor: section for section in sections_for(self.subjects)}
        self.charts = {c.stem: (c, s.subjects) for s in self.sections.values() for c in s.charts}

    def figure(self, stem):
        chart, subjects = self.charts[stem]
        return chart.draw(subjects)

    def figures(self, anchor):
        drawn = (self.figure(chart.stem) for chart in self.sections[anchor].charts)
        return {figure.get_label(): figure for figure in drawn if figure}

    def table(self, anchor):
        """The first that has rows, as a dict from heading to text for each row."""
        section = self.sections[anchor]
        table = next(each for each in (*section.leading_tables, *section.tables) if each.rows)
        return [dict(zip(table.header, (c.text for c in row), strict=True)) for row in table.rows]


@pytest.fixture(scope="session")
def outline():
    return Report


@pytest.fixture(scope="session")
def drawn():
    """Reads back what a panel shows."""

    def marks(axes):
        """Each series of markers, as (x, y) pairs."""
        lines = [line for line in axes.lines if line.get_marker() not in ("", "None", None)]
        return [[tuple(point) for point in line.get_xydata().tolist()] for line in lines]

    def strokes(axes):
        """Each line without markers, as (x, y) pairs without its gaps."""
        lines = [line for line in axes.lines if line.get_marker() in ("", "None", None)]
        points = (line.get_xydata().tolist() for line in lines)
        return [[(x, y) for x, y in each if not math.isnan(x + y)] for each in points]

    def names(axis):
        return [label.get_text().replace("\n", " ") for label in axis.get_ticklabels()]

    def notes(axes):
        return [text.get_text().replace("\n", " ") for text in axes.texts]

    return SimpleNamespace(marks=marks, strokes=strokes, names=names, notes=notes)


@pytest.fixture
def report(launchplot, tmp_path):
    """Writes a report to the folder `out`, and gives its page."""

    def build(*inputs):
        assert launchplot("report", *inputs, "-o", tmp_path / "out").status == 0
        return (tmp_path / "out" / "index.html").read_text(encoding="utf-8")

    return build


@pytest.fixture(scope="session")
def synthetic():
    return lambda **machine: Result(_synthetic.document(**machine))


@pytest.fixture(scope="session")
def own():
    """The makers of users' rows, and `file`, which puts rows in a result."""

    def file(*rows, **machine):
        return Result(_own.document(_synthetic.context_of(_synthetic.Machine(**machine)), [*rows]))

    return SimpleNamespace(**vars(_own), file=file)


@pytest.fixture(scope="session")
def watched(own):
    """The makers of `watched` entries, and `file`, which puts them and their rows in a result."""

    def file(*entries):
        result = own.file(*(_watched.row(own, entry) for entry in entries))
        result["watched"] = list(entries)
        return result

    return SimpleNamespace(**vars(_watched), file=file)


@pytest.fixture(scope="session")
def synthetic_folder():
    """Four GPUs of three generations, with only the keys that a file must have."""
    return TESTS / "data" / "gpus"


@pytest.fixture
def minimal(synthetic_folder):
    return lambda: Result(json.loads((synthetic_folder / "synthetic-middle.json").read_text()))


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return write_file


@pytest.fixture
def launchplot(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def compare(launchplot, write, tmp_path):
    """Each side is a result, or a list of them for a folder."""

    def place(side, content):
        if isinstance(content, dict):
            return write(f"{side}.json", content)
        for earlier in tmp_path.glob(f"{side}/[0-9]*.json"):
            earlier.unlink()
        paths = [write(f"{side}/{n:02}.json", each) for n, each in enumerate(content)]
        return paths[0].parent

    return lambda old, new, *flags: launchplot(
        "compare", place("old", old), place("new", new), *(flags or ["--fail-on-regression"])
    )


@pytest.fixture(scope="session")
def whole_report(tmp_path_factory, synthetic):
    """The folder of a report on two whole runs. Drawing is slow, so tests share it."""
    folder = tmp_path_factory.mktemp("whole")
    second = {"gpu": "Synthetic GPU B", "generation": "Synthetic Two", "capability": "8.0"}
    runs = {"a": synthetic(), "b": synthetic(**second, cpu="Other CPU", call=4200, depth=800)}
    for name, run in runs.items():
        (folder / f"{name}.json").write_text(json.dumps(run))
    assert main(["report", str(folder), "-o", str(folder / "report")]) == 0
    return folder / "report"


@pytest.fixture
def answers(outline):
    def words(*results):
        [subject] = outline(*results).subjects.catalogue
        return " ".join(f"{each.headline}. {each.detail}" for each in machine_answers(subject))

    return words
