"""Deals the measurements out to the report's sections."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from launchplot.chart_data.selection import rows_of
from launchplot.chart_data.subjects import Subject, Subjects, distributions_of
from launchplot.compare.rules import (
    DEPTH_THRESHOLD,
    DRIFT_THRESHOLD,
    FEWEST_PEERS,
    OUTLYING_DEVIATIONS,
)
from launchplot.figures.distributions import draw_fleet
from launchplot.report import own_tables, tables
from launchplot.report.answers import is_comparison
from launchplot.report.charts import Chart, Section, family_charts, listed_dots, pages, slug
from launchplot.report.outline import TOPICS, Topic
from launchplot.report.own_charts import comparison_charts, operation_charts
from launchplot.report.question_tables import evidence_table, verdict_tables
from launchplot.report.tables import Table, ways_tables
from launchplot.report.watched import watched_sections
from launchplot.results import Family, Measurement

_MOST_FLEET_PANELS = 6
_MOST_LEADING_ROWS = 8


def sections_for(subjects: Subjects) -> list[Section]:
    """Some may turn out empty, and the page leaves those out."""
    own = list(rows_of(subjects.own).values())
    comparisons = [row for row in own if is_comparison(row)]
    operations = [row for row in own if row.operation and not is_comparison(row)]
    others = [row for row in own if not row.operation and not is_comparison(row)]
    everyone = subjects.told_apart()
    problems = [tables.problem_table(everyone, status) for status in ("failed", "skipped")]
    sections = [
        *watched_sections([run for subject in subjects.watched for run in subject.runs]),
        _fleet_section("fleet", "The fleet", subjects.catalogue),
        _fleet_section("own-fleet", "Your code across the fleet", subjects.own),
        _operation_section(subjects.own, operations),
        _comparison_section(subjects.own, comparisons),
        *_family_sections(subjects.own, others),
        *_catalogue_sections(subjects.catalogue),
        _frameworks_section(subjects.frameworks),
        Section("machine", "The machine", everyone, tables=[tables.machine_table(everyone)]),
        Section("problems", "Skipped and failed", everyone, tables=problems),
    ]
    anchors, stems = {"answers"}, set[str]()
    return [
        replace(
            section,
            anchor=_unused(section.anchor, anchors),
            charts=[replace(chart, stem=_unused(chart.stem, stems)) for chart in section.charts],
        )
        for section in sections
    ]


def _catalogue_sections(subjects: Sequence[Subject]) -> Iterator[Section]:
    """A row that no topic expects is charted from its axes, with its family's other rows."""
    unexpected = list(rows_of(subjects).values())
    expected: dict[Topic, list[Measurement]] = {}
    for topic in TOPICS:
        expected[topic] = [row for row in unexpected if topic.expects(row)]
        unexpected = [row for row in unexpected if not topic.expects(row)]
    for topic, rows in expected.items():
        more = [row for row in unexpected if row.family in topic.families]
        charts = [*topic.charts, *_named(topic.anchor, family_charts(subjects, topic.title, more))]
        accuracy = [tables.accuracy_table(subjects)] if topic.anchor == "bursts" else []
        found = [*accuracy, *_tables(subjects, [*rows, *more])]
        leading = ways_tables(subjects) if topic.anchor == "graphs" else []
        yield Section(topic.anchor, topic.title, subjects, charts, found, "", leading)
    housed = {family for topic in TOPICS for family in topic.families}
    yield from _family_sections(subjects, [row for row in unexpected if row.family not in housed])


def _family_sections(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> Iterator[Section]:
    members: dict[str, list[Measurement]] = defaultdict(list)
    for row in rows:
        members[row.family].append(row)
    described = _families(subjects)
    for name in dict.fromkeys([*described, *members]):
        if name in members:
            family, anchor = described.get(name, Family(name, name)), f"family-{slug(name)}"
            charts = _named(anchor, family_charts(subjects, family.title, members[name]))
            found = _tables(subjects, members[name], folded=False)
            yield Section(anchor, family.title, subjects, charts, found, family.description)


def _families(subjects: Sequence[Subject]) -> Mapping[str, Family]:
    families: dict[str, Family] = {}
    for family in (family for each in subjects for run in each.runs for family in run.families):
        if family.name not in families or family.description:
            families[family.name] = family
    return families


def _operation_section(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> Section:
    charts = _named("operations", operation_charts(subjects, rows))
    names = [row.name for row in rows]
    leading = [own_tables.operation_table(subjects, names), own_tables.count_table(subjects, names)]
    found = _tables(subjects, rows)
    if len(leading[0].rows) > _MOST_LEADING_ROWS:  # The charts say it faster.
        leading, found = [], [*leading, *found]
    return Section("operations", "Your operations", subjects, charts, found, "", leading)


def _comparison_section(subjects: Sequence[Subject], rows: Sequence[Measurement]) -> Section:
    charts = _named("comparisons", comparison_charts(subjects, rows))
    names = [row.name for row in rows]
    leading = [
        own_tables.comparison_table(subjects, names),
        own_tables.compared_count_table(subjects, names),
    ]
    description = "A is the baseline, and B the candidate. In brackets is the interval."
    found = _tables(subjects, rows)
    return Section("comparisons", "Your comparisons", subjects, charts, found, description, leading)


def _frameworks_section(subjects: Sequence[Subject]) -> Section:
    rows = rows_of(subjects)
    draw = listed_dots(
        "One tiny launch through each framework",
        own_tables.framework_labels(rows.values()),
        {"call": "host (call)", "device": "device", "complete": "complete"},
        one_scale=True,
    )
    return Section(
        "frameworks",
        "What each framework costs",
        subjects,
        [Chart("frameworks", draw, "")],
        _tables(subjects, list(rows.values())),
        "One tiny kernel, launched through each framework. Each took turns with the plain launch "
        "of an empty kernel, which takes the host's drift out of the ratios.",
        [own_tables.frameworks_table(subjects)],
    )


def _fleet_section(anchor: str, title: str, subjects: Sequence[Subject]) -> Section:
    distributions = distributions_of(subjects)
    outliers = tables.outlier_table(distributions)
    caption = (
        f"A mark is one run, and the bar its model's median. Among {FEWEST_PEERS} or "
        f"more runs, one is outlying when it is over {OUTLYING_DEVIATIONS:g} robust "
        f"standard deviations and {DRIFT_THRESHOLD:.0%} (a depth, "
        f"{DEPTH_THRESHOLD:.0%}) from that median."
    ) + ("" if outliers.rows else " None is.")
    figures = list(dict.fromkeys(each.title for each in distributions))
    charts = [
        Chart(
            anchor,
            partial(draw_fleet, name, [d for d in distributions if d.title in some]),
            caption,
        )
        for name, some in pages(f"{title}: every run, by GPU model", figures, _MOST_FLEET_PANELS)
    ]
    return Section(anchor, title, subjects, charts, [outliers])


def _tables(
    subjects: Sequence[Subject], rows: Sequence[Measurement], folded: bool = True
) -> list[Table]:
    names = [row.name for row in rows]
    return [
        *verdict_tables(subjects, rows),
        evidence_table(subjects, names),
        tables.metric_table(subjects, names, folded),
    ]


def _named(anchor: str, charts: Sequence[Chart]) -> list[Chart]:
    """Keeps a stem that came from a user's text apart from the outline's."""
    return [replace(chart, stem=f"{anchor}-{chart.stem}") for chart in charts]


def _unused(name: str, taken: set[str]) -> str:
    spellings = (f"{name}-{number}" if number > 1 else name for number in count(1))
    taken.add(chosen := next(spelling for spelling in spellings if spelling not in taken))
    return chosen
