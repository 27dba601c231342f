"""The limit and the gains of the loops in data/loops.json, each played into a trace."""

import json
import random
from collections import defaultdict
from itertools import count
from pathlib import Path

import pytest

US = 1000
CASES = json.loads((Path(__file__).parents[2] / "data" / "loops.json").read_text())
NS = {name.removesuffix("_us"): round(US * value) for name, value in CASES["constants"].items()}
DEPTH = CASES["constants"]["queue_depth"]
ACTIONS = {
    "waits": {"wait"},
    "allocations": {"allocate", "free"},
    "host_work": {"work"},
    "input": {"input"},
    "launches": set(),
}
LOADER = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
CALL_NS = 5 * US  # The rest of a launch's time on the host is dispatch.

each_loop = pytest.mark.parametrize("loop", CASES["loops"], ids=lambda loop: loop["name"])


def play(loop, recording, remedy=None):
    """Records the loop as the file describes it, and gives the time at which each step ended."""
    step = [each for each in loop["step"] if not each.keys() & ACTIONS.get(remedy, set())]
    step = [each for each in step for _ in range(each.get("times", 1))]
    now, ids, ends, steps = US, count(1), defaultdict(lambda: [0]), []

    def drained():
        return max([now, *(stream[-1] for stream in ends.values())])

    for number in range(loop["steps"]):
        began, in_graph = now, False
        for action in step:
            start = now
            if "launch" in action:
                stream, id = ends[action["stream"]], next(ids)
                if remedy == "launches":
                    now += 0 if in_graph else NS["graph_launch"]
                else:
                    now += action["launch"] * US
                    call = now - CALL_NS
                    if len(stream) > DEPTH:
                        now = max(now, stream[-DEPTH] + CALL_NS)
                    recording.call(call, now, id)
                    recording.operator(start, now, "aten::add")
                gap = NS["graph_gap" if remedy == "launches" else "stream_gap"]
                begins = max(now + NS["launch_latency"], stream[-1] + gap)
                stream.append(begins + action["device"] * US)
                recording.run(begins, stream[-1], id, stream=action["stream"])
            elif "work" in action:
                now += action["work"] * US
            elif "wait" in action:
                now = drained() + NS["wait_return"]
                recording.call(start, now, next(ids), "cudaDeviceSynchronize")
            elif "allocate" in action:
                now += action["allocate"] * US
                recording.call(start, now, next(ids), "cudaMalloc")
            elif "free" in action:
                now = drained() + action["free"] * US
                recording.call(start, now, next(ids), "cudaFree")
            else:
                now = max(now, US + (number + 1) * action["input"] * US)
                recording.range(start, now, LOADER)
            in_graph = "launch" in action
        recording.range(began, now, f"ProfilerStep#{number}")
        steps.append(drained())
    return steps


@each_loop
def test_the_files_figures_follow_from_its_rules(loop, program):
    def pace(remedy):
        steps = play(loop, program(), remedy)
        return (steps[-1] - steps[-21]) / 20 / US

    assert pace(None) == pytest.approx(loop["pace_us"])
    gains = {remedy: loop["pace_us"] / pace(remedy) for remedy in loop["gains"]}
    assert gains == pytest.approx(loop["gains"], abs=0.0006)


@each_loop
def test_the_timeline_finds_them(loop, recording, analyse, gain, form):
    play(loop, recording)
    result = analyse(recording, form)
    assert result["limit"] == loop["limit"]
    expected = dict.fromkeys(ACTIONS, 1) | loop["gains"]
    gains = {remedy: gain(result, remedy) for remedy in ACTIONS}
    assert gains == pytest.approx(expected, rel=CASES["tolerance"])


@pytest.mark.parametrize("seed", range(25))
def test_random_loops(program, analyse, gain, seed):
    """Each promised gain is what playing the loop without that cause gives."""
    draw = random.Random(seed)
    step = []
    for _ in range(draw.randint(1, 3)):
        kernel = {"launch": 10, "device": draw.choice([2, 20, 200]), "stream": 0}
        step.append(kernel | {"times": draw.randint(5, 40)})
        others = [
            {"wait": True},
            {"work": draw.randint(900, 4000)},
            {"allocate": 300},
            {"free": 300},
        ]
        step += draw.sample(others, draw.randint(0, 3))
    loop, host = {"steps": 40, "step": step}, program()
    now = play(loop, host)[-1]
    result = analyse(host, draw.choice(["json", "sqlite"]))
    real = {remedy: now / play(loop, program(), remedy)[-1] for remedy in ACTIONS}
    assert {remedy: gain(result, remedy) for remedy in ACTIONS} == pytest.approx(real, rel=0.1)
