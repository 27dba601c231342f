"""Loads the timeline's page in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

US, MS = 1000, 1_000_000
MARKUP = '<img src=x onerror="document.title=1">{{ 7 * 7 }}'

# The page runs no script, so one around it reports what the browser made of it, wide and narrow.
PROBE = """<!DOCTYPE html><pre></pre>
<iframe src="index.html" width="1100"></iframe><iframe src="index.html" width="400"></iframe>
<script>onload = () => document.querySelector('pre').textContent = JSON.stringify(
  [...document.querySelectorAll('iframe')].map(({contentDocument: page}) => ({
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    bar: [...page.querySelectorAll('#account .bar span')].map(
      part => part.getBoundingClientRect().width / part.parentNode.clientWidth),
    text: page.body.innerText,
  })))</script>"""


def seen_in_a_browser(page, folder):
    browser = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if browser is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no Chromium found")
    folder.mkdir()
    shutil.copy(page, folder)
    (folder / "probe.html").write_text(PROBE)
    flags = "headless no-sandbox disable-gpu disable-dev-shm-usage allow-file-access-from-files"
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [browser, *(f"--{flag}" for flag in flags.split()), *offline]
    command += [f"--user-data-dir={folder}/profile", "--dump-dom", (folder / "probe.html").as_uri()]
    dom = subprocess.check_output(command, encoding="utf-8", timeout=120)
    return json.loads(html.unescape(re.search("<pre>(.+?)</pre>", dom, re.DOTALL)[1]))


def test_the_page_renders_alone_and_offline(program, small, write, analyse, tmp_path):
    host = program()
    with host.inside(MARKUP):
        host.launch(MS, 10, name="k" * 300).synchronise().pause(30 * MS).launch(US, 500)
    result = analyse(host, "json", "--before", write(small), "-o", tmp_path / "out")
    shares = [ns / result["span_ns"] for ns in result["account"].values() if ns]
    for seen in seen_in_a_browser(tmp_path / "out" / "index.html", tmp_path / "alone"):
        assert (seen["drawn"], seen["overflow"]) == ([True], 0)
        assert seen["bar"] == pytest.approx(shares, abs=0.002)
        for text in (result["headline"], *result["advice"], *result["notes"], MARKUP):
            assert text in seen["text"]
        assert "Before and after" in seen["text"]
