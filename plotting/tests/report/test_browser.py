"""Loads the report in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SECOND_RELEASE = Path(__file__).parents[1] / "data" / "launchbench-0.1-second-release.json"

# The report runs no script, so a page around it asks the browser what it made of it.
PROBE = """<!DOCTYPE html>
<iframe src="index.html" width="1100" height="800" onload="
  const page = this.contentDocument;
  document.querySelector('pre').textContent = JSON.stringify({
    title: page.title,
    images: [...page.images].map(image => image.naturalWidth),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    styled: this.contentWindow.getComputedStyle(page.body).maxWidth !== 'none',
    deadLinks: [...page.querySelectorAll('nav a')].filter(a => !page.querySelector(a.hash)).length,
    brokenWords: [...page.querySelectorAll('td.answer small')].flatMap(small =>
      [...small.textContent.matchAll(/[a-z_]+/g)].filter(word => {
        const range = page.createRange();
        range.setStart(small.firstChild, word.index);
        range.setEnd(small.firstChild, word.index + word[0].length);
        return range.getClientRects().length > 1;
      }).map(word => word[0])),
    text: page.body.innerText,
    flameWidths: [false, true].map(clicked => {
      const boxes = [...page.querySelectorAll('.flame div')].slice(0, 6);
      if (clicked) boxes[3]?.focus();
      return boxes.map(box => Math.round(100 * box.offsetWidth / boxes[0].offsetWidth));
    }),
  })"></iframe><pre></pre>"""


@pytest.fixture
def browser():
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up("no Chromium found; install the package chromium")


def probe(browser, page, tmp_path):
    shutil.copy(page, tmp_path)
    (tmp_path / "probe.html").write_text(PROBE)
    command = [
        *(browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
        *("--allow-file-access-from-files", "--disable-background-networking"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"),
        *("--dump-dom", (tmp_path / "probe.html").as_uri()),
    ]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    return json.loads(html.unescape(re.search("<pre>(.+)</pre>", done.stdout, re.DOTALL)[1]))


def test_the_depth_laws_figures_keep_their_words_whole(browser, report, write, tmp_path):
    result = json.loads(SECOND_RELEASE.read_bytes())
    result["measurements"] = [row for row in result["measurements"] if row["name"] == "depth/law"]
    report(write("a.json", result), write("b.json", result))
    seen = probe(browser, tmp_path / "out" / "index.html", tmp_path)
    assert "crossover_bytes: 2435 B" in seen["text"]
    assert (seen["brokenWords"], seen["overflow"]) == ([], 0)


def test_a_click_widens_a_box_of_a_flame_graph(browser, report, watched, write, tmp_path):
    report(write("a.json", watched.file(watched.entry(folder="/long" * 60) | {"over_time": []})))
    seen = probe(browser, tmp_path / "out" / "index.html", tmp_path)
    assert seen["flameWidths"] == [[100, 100, 25, 25, 25, 25], [100, 100, 0, 100, 0, 0]]
    assert (seen["overflow"], seen["deadLinks"]) == (0, 0)


def test_the_page_renders_alone_and_offline(browser, whole_report, tmp_path):
    seen = probe(browser, whole_report / "index.html", tmp_path)
    assert "Synthetic GPU A" in seen["title"]
    assert len(seen["images"]) == len(list(whole_report.glob("*.svg")))
    assert min(seen["images"]) > 0
    assert (seen["overflow"], seen["styled"], seen["deadLinks"]) == (0, True, 0)
    assert "What does a launch cost the host?" in seen["text"]
