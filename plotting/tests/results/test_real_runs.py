"""The commands on the files that real GPUs wrote, and the synthetic files against the schema."""

import csv
import io
import json
from pathlib import Path

import pytest

from launchplot.chart_data.selection import burst_series_of
from launchplot.prediction import accuracy, constants_of, measured_bursts
from launchplot.results.inputs import load_run

ROOT = Path(__file__).parents[3]
RESULTS = sorted(ROOT.glob("results/*.json"))
RELEASED = Path(__file__).parents[1] / "data" / "launchbench-0.1.json"
OF_0_2 = RELEASED.with_name("launchbench-0.2.json")  # A measurement, a comparison, a watched block.
CATALOGUE_RUNS = [
    path for path in RESULTS if not all(row.own for row in load_run(path).measurements.values())
]
each_result = pytest.mark.parametrize("path", CATALOGUE_RUNS, ids=lambda path: path.name)


def whole_run(path):
    run = load_run(path)
    if run.profiled or not run.complete or not measured_bursts(run):
        pytest.skip("not a whole, unprofiled run")
    return run


def test_synthetic_and_earlier_files_follow_the_published_schema(synthetic, own):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((ROOT / "docs" / "result.schema.json").read_text(encoding="utf-8"))
    validator = jsonschema.Draft202012Validator(schema)
    mine = own.file(*own.program(), *own.frameworks())
    for result in (
        synthetic().keep("latency/kernel", "depth/kernel", "semantics/kernel_order"),
        *(json.loads(path.read_bytes()) for path in RELEASED.parent.glob("launchbench-*.json")),
        mine,
    ):
        assert not list(validator.iter_errors(result))
    mine["findings"][0]["figures"]["limit"] = "neither"
    assert not validator.is_valid(mine)


@each_result
def test_the_prediction_meets_the_measured_bursts(path):
    run = whole_run(path)
    complete = accuracy(constants_of(run), measured_bursts(run), "complete")
    assert complete.median_error <= 0.05
    assert complete.worst_error <= 0.10
    assert accuracy(constants_of(run), measured_bursts(run), "returned").median_error <= 0.10


@each_result
def test_the_bursts_wall_agrees_with_the_gated_depth(path):
    run = whole_run(path)
    depth = run.metric("depth/kernel", "depth").value
    assert burst_series_of(run).wall.outstanding == pytest.approx(depth, rel=0.05)


@each_result
@pytest.mark.parametrize(
    ("name", "metric", "factor", "status"),
    [
        ("latency/kernel", "call", 1, 0),
        ("latency/kernel", "call", 1.25, 1),
        ("depth/kernel", "depth", 0.5, 1),
    ],
)
def test_an_edited_copy_fails_the_comparison(launchplot, write, path, name, metric, factor, status):
    whole_run(path)
    edited = json.loads(path.read_bytes())
    figure = next(row for row in edited["measurements"] if row["name"] == name)["metrics"][metric]
    figure.update({part: figure[part] * factor for part in ("value", "low", "high")})
    outcome = launchplot("compare", path, write("copy.json", edited), "--fail-on-regression")
    assert outcome.status == status


@pytest.mark.parametrize("source", [ROOT / "results", RELEASED, OF_0_2], ids=lambda p: p.name)
def test_every_command_reads_them_whole(launchplot, report, source):
    paths = RESULTS if source.is_dir() else [source]
    figures = {
        (str(path), row["name"], key): metric["value"]
        for path in paths
        for row in json.loads(path.read_bytes())["measurements"]
        for key, metric in row.get("metrics", {}).items()
    }
    exported = csv.DictReader(io.StringIO(launchplot("export", source).out))
    assert {(r["file"], r["name"], r["metric"]): float(r["value"]) for r in exported} == figures

    compared = launchplot("compare", source, source, "--fail-on-regression", "--json")
    assert compared.status == 0
    assert {row["verdict"] for row in compared.json()} <= {"same", "too noisy to tell"}

    page = report(source)
    names = {name for _, name, _ in figures}
    assert not [name for name in names - {"watch/step"} if f">{name}" not in page]
    assert ("Launching is the limit" in page) == ("watch/step" in names)
    has_frameworks = any(name.startswith("frameworks/") for name in names)
    assert ("<h2>What each framework costs</h2>" in page) == has_frameworks
    cards = sum(path in (*CATALOGUE_RUNS, RELEASED, OF_0_2) for path in paths)
    assert page.count("<article style") == cards


def test_a_released_file_meets_one_of_todays(launchplot, write):
    """Today's lists its families, findings and headlines, and has ratios."""
    today = json.loads(RELEASED.read_bytes())
    today |= {"families": [{"name": "latency", "title": "One", "description": ""}], "findings": []}
    metrics = today["measurements"][0]["metrics"]
    metrics["call"] |= {part: 2 * metrics["call"][part] for part in ("value", "low", "high")}
    metrics["call"]["headline"] = True
    metrics["call_ratio"] = {"unit": "ratio", "value": 1, "low": 1, "high": 1}
    path = write("today.json", today)
    outcome = launchplot("compare", RELEASED, path, "--fail-on-regression", "--json")
    [row] = [row for row in outcome.json() if row["regression"]]
    assert outcome.status == 1
    assert (row["name"], row["metric"], row["ratio"]) == ("latency/kernel", "call", 2)
