"""The README's Python and the manual's commands, read from those pages, and what they conclude."""

import re
import shlex
import subprocess
import sys

import pytest


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def follow(folders):
    """Runs a page's block of commands that has these words, and gives all that it printed."""
    root, build = folders

    def run(words, page="guide.md"):
        (block,) = (each for each in blocks(root / "docs" / page, "sh") if words in each)
        script = block.replace("build/", f"{shlex.quote(str(build))}/")
        script = script.replace("python3 ", f"{shlex.quote(sys.executable)} ")
        script = re.sub("(?m)^(?=launchbench|launchplot)", f"{shlex.quote(str(build))}/", script)
        options = {"cwd": root, "capture_output": True, "text": True, "timeout": 300}
        done = subprocess.run(["bash", "-ec", script], check=False, **options)
        print(done.stdout, done.stderr)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    return run


def test_the_readmes_python(folders):
    pytest.importorskip("torch")
    command = [sys.executable, "-c", blocks(folders[0] / "README.md", "python")[0]]
    printed = subprocess.check_output(command, text=True, timeout=120)
    print(printed)
    assert "The host limits it" in printed


def test_watching_the_training_script(follow, folders, launchbench):
    pytest.importorskip("torch")
    assert re.search(r"\d\. Remove the wait at train.py:\d+", follow("-o build/before.json"))
    follow("-o build/after.json")
    assert "waits, by line" in follow("launchplot compare")
    before, after = (
        launchbench.read(folders[1] / name)["watch/step"]["metrics"]
        for name in ("before.json", "after.json")
    )
    assert after["waits"]["value"] < 0.1 < before["waits"]["value"]
    assert after["pace"]["value"] < before["pace"]["value"]


def test_the_training_step(follow):
    pytest.importorskip("torch")
    printed = follow("training_step.py")
    slow, fixed, graph = re.split("without the waits:|as a graph:", printed)
    assert "The host limits it" in slow
    assert re.findall(r"training_step.py:\d+ waits (.*)", slow) == [
        'once: weights = torch.tensor(CLASS_WEIGHTS, device="cuda")',
        "26 times: squares += parameter.grad.norm().item() ** 2",
        "once: losses.append(loss.item())",
    ]
    assert re.search(r"A call of B takes .* 0 waits", fixed), fixed
    assert float(re.search(r"in a loop is ([\d.]+)% shorter", graph)[1]) > 50


@pytest.mark.untimed
@pytest.mark.xdist_group("scripts")
def test_an_example_builds_against_the_installed_library(folders):
    root, build = folders
    subprocess.run([root / "scripts/example", "fused_or_not"], check=True, timeout=300)
    command = [build / "own/fused_or_not", "--benchmark_list_tests"]
    assert "compare/fused" in subprocess.check_output(command, text=True)


def test_the_sweep(follow, folders, launchbench):
    build = folders[1]
    follow("fused_or_not", "library.md")
    results = launchbench.read(build / "sweep.json")
    limits = [each["figures"]["limit"] for each in results.document["findings"]]
    assert (len(limits), limits[0], limits[-1]) == (5, "host", "device")
    smallest, largest = (results[f"compare/fused/floats:{n}"]["metrics"] for n in (1024, 1 << 24))
    assert smallest["call_ratio"]["verdict"] == largest["device_ratio"]["verdict"] == "better"
    assert "The limit passes from one to the other" in (build / "sweep/index.html").read_text()
