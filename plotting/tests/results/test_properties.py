"""Seeded property tests of the readers, and of the commands behind them."""

import copy
import gzip
import json
import math
import random
import xml.etree.ElementTree as ElementTree

import pytest

from launchplot.errors import InputError
from launchplot.report.answers import own_answers
from launchplot.results.inputs import load_run

NUMBERS = (0, -1, -5e17, 1e-300, 1e-9, 0.5, 7, 1e9, 9e17)
ODD = (
    *NUMBERS,
    *(None, True, math.nan, -math.inf, 10**400, "", "ns", "ok", "failed", "\ud800\x00\x1b[2J\n"),
    *([], [None], [1, "a"], [math.nan] * 101, {}, {"value": {}}),
)
NAMES = (
    *("latency/kernel", "depth/kernel", "gap/stream", "gap/graph", "rate/own_streams/threads:1"),
    *("semantics/kernel_order", "burst/launches:16/kernel_ns:0", "burst/trace/kernel_ns:20000"),
)


def slots(node):
    """Every (container, key) in a document, but only the start of a long array."""
    keys = list(node) if isinstance(node, dict) else range(len(node) if len(node) < 10 else 1)
    for key in keys:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


@pytest.fixture(scope="module")
def small(synthetic):
    return synthetic(depth=20).keep(*NAMES)


@pytest.mark.parametrize("seed", range(4))
def test_any_edit_gives_a_result_or_one_line(launchplot, small, write, seed):
    rng = random.Random(seed)
    original = write("original.json", small)
    statuses = set()
    for _ in range(40):
        edited = copy.deepcopy(small)
        for _ in range(rng.randint(1, 8)):
            node, key = rng.choice(list(slots(edited)))
            if rng.random() < 0.25:
                del node[key]
            else:
                node[key] = copy.deepcopy(rng.choice(ODD))
        path = write("edited.json", edited)
        for arguments in (
            ("export", path),
            ("compare", *rng.sample([original, path], 2), "--json"),
            ("predict", path, "--launches", 5000, "--kernel-us", 9, "--json"),
        ):
            outcome = launchplot(*arguments)
            statuses.add(outcome.status)
            assert outcome.status == 0 or outcome.refused(path)
            assert (outcome.out + outcome.err).replace("\n", "").isprintable()
            if outcome.status == 0 and "--json" in arguments:
                assert outcome.json()
    assert statuses == {0, 2}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:constrained_layout not applied")
def test_any_figures_can_be_drawn(launchplot, small, write, tmp_path, seed):
    rng = random.Random(seed)
    edited = copy.deepcopy(small)
    for row in edited["measurements"]:
        for metric in row.get("metrics", {}).values():
            metric["low"], metric["value"], metric["high"] = sorted(rng.choices(NUMBERS, k=3))
            metric[rng.choice(("p99", "max", "samples", "quantiles"))] = rng.choice(ODD)
        for series in row.get("series", {}).values():
            series["values"] = rng.choices(NUMBERS[3:-1] + NUMBERS[:2], k=30)
    assert launchplot("report", write("r.json", edited), "-o", tmp_path / "out").status == 0
    assert len([ElementTree.parse(path) for path in (tmp_path / "out").glob("*.svg")]) >= 5


@pytest.mark.parametrize("seed", range(2))
def test_any_edit_of_a_users_file_gives_a_result_or_one_line(launchplot, outline, own, write, seed):
    rng = random.Random(seed)
    rows = [own.operation("a", 4000, 3000 * n, waits=n - 1, n=n) for n in (1, 2)]
    rows += [own.comparison("b", 0.9, 1, n=n) for n in (1, 2)]
    mine = own.file(*rows, *own.frameworks()[2:])
    mine.header.update(warnings=["Busy."], warning_codes=[{"code": "busy_host", "figures": {}}])
    mine.header["warning_codes"][0]["figures"]["cpu_share"] = 0.5
    original = write("old/original.json", mine)
    write("old/again.json", mine)
    statuses = set()
    for attempt in range(30):
        edited = copy.deepcopy(mine)
        for _ in range(rng.randint(1, 12)):
            node, key = rng.choice(list(slots(edited)))
            node[key] = copy.deepcopy(rng.choice(rng.choice((ODD, NUMBERS))))
        path = write("edited.json", edited)
        outcome = launchplot("compare", *rng.sample([original.parent, path], 2), "--all")
        statuses.add(outcome.status)
        assert outcome.status == 0 or outcome.refused(path)
        assert outcome.out.replace("\n", "").isprintable()
        if outcome.status == 0:
            report = outline(*[edited] * rng.choice((1, 7)))
            assert any(map(own_answers, report.subjects.own))
            if attempt % 10 == 0:
                assert list(filter(None, map(report.figure, report.charts)))
    assert statuses == {0, 2}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_file_cut_anywhere_is_called_truncated(small, write, pack):
    data = pack(json.dumps(small).encode())
    for length in random.Random(0).sample(range(2, len(data)), 200):
        with pytest.raises(InputError, match="truncated"):
            load_run(write("cut.json", data[:length]))
