"""The output that the manual shows is what the commands print."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["compare.md", "results.md", "timeline.md"])
def test_each_example_is_real_output(launchplot, monkeypatch, page):
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    examples = re.findall(r"^\$ launchplot ([^\n]*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert examples
    for command, shown in examples:
        printed = launchplot(*command.split()).out
        for passage in shown.split("[...]\n"):
            assert passage in printed


def test_each_link_leads_to_a_file_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        links = re.findall(r"\]\((?!https:)([^)# ]*)#?([^) ]*)\)", page.read_text(encoding="utf-8"))
        for name, anchor in links:
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                slugs = [
                    re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
                ]
                assert anchor in slugs, (page.name, name, anchor)
