"""`watch` on PyTorch programs. Its accuracy is for tools/watch_accuracy.py."""

import importlib.util
import json
import sys

import pytest

import launchbench as package

pytestmark = [
    pytest.mark.untimed,
    pytest.mark.xdist_group("watch"),
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch"),
]

# The parent waits in each step. Its child replays a graph, and never does.
PROGRAM = """\
import multiprocessing, torch
def replay():
    x = torch.zeros(1024, device="cuda").add_(1)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.add_(1)
    for _ in range(300):
        graph.replay()
    assert x[0].item() == 301
if __name__ == "__main__":
    child = multiprocessing.get_context("fork").Process(target=replay)
    child.start(); child.join()
    x = torch.zeros(1, device="cuda")
    for _ in range(2000):
        x.add_(1)
        total = x.item()
    print(total, child.exitcode)
"""


def test_the_command_follows_a_loop_and_a_child_that_captures(launchbench):
    (launchbench.folder / "train.py").write_text(PROGRAM)
    done = launchbench.run("watch", "-o", launchbench.out, "--", sys.executable, "train.py")
    assert (done.status, done.stdout) == (0, "2000.0 0\n"), done.stderr
    child, parent = done.results.document["watched"]
    assert child["launches"] >= 300 > child["waits"]
    assert (parent["step_launches"], parent["step_waits"], parent["lost_calls"]) == (1, 1, 0)
    assert parent["wait_sites"][0]["line"] == 16
    assert 0 < parent["device_ns"] < parent["pace_ns"]


def test_each_block_has_its_own_counts_and_samples(tmp_path):
    import torch

    x = torch.zeros(1, device="cuda").add_(1)
    for _ in range(2):
        with package.watch() as watched:
            for _ in range(2000):
                x.add_(1)
                x.item()
        (entry,) = watched.entries
        assert (entry["launches"], entry["waits"]) == (2000, 2000)
        assert 0 < entry["device_ns"] < entry["pace_ns"]
    package.save([watched], tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["watched"][0]["launches"] == 2000
