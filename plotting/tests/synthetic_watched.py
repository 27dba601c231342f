"""A watched training loop, as `launchbench watch` files it. Every number here is invented."""

from collections import Counter
from typing import NamedTuple

COUNTS = ("launches", "waits", "allocations")
MS = 1_000_000


class Line(NamedTuple):
    number: int
    source: str
    launches: int = 0
    waits: int = 0
    allocations: int = 0
    every: int = 1  # It runs in one of this many steps.
    function: str = "train"

    def counts(self, steps):
        return Counter({key: getattr(self, key) * (steps // self.every) for key in COUNTS})


LOOP = (
    Line(72, "batch = next(loader)", launches=2),
    Line(75, "loss = model(batch)", launches=140),
    Line(76, "loss.backward()", launches=260),
    Line(88, "log(loss.item())", waits=1),
)


def entry(lines=LOOP, steps=1000, pace_ms=20, folder="/home/a", rank=None, collectives=0.0):
    """Each line takes the host the same time, and the GPU idles in the last."""
    span = steps * pace_ms * MS
    places = [
        {"file": f"{folder}/train.py", "line": line.number, "function": line.function}
        for line in lines
    ]
    main = {"file": f"{folder}/train.py", "line": 99, "function": "<module>"}
    library = {"file": "/lib/torch/_tensor.py", "line": 1090, "function": "item"}
    times = [
        {"host_ns": span // len(lines), "idle_ns": span // 4 * (line is lines[-1])}
        for line in lines
    ]
    totals = sum((line.counts(steps) for line in lines), Counter())
    usual = sum((line.counts(1) for line in lines), Counter())
    most = sum((line.counts(line.every) for line in lines if line.every <= steps), Counter())
    in_collectives = round(span * collectives)
    last = {**places[-1], "call": "cuStreamSynchronize", "count": steps}
    last["source"] = lines[-1].source
    return {
        **{"row": "watch/step" + ("" if rank is None else f"/rank:{rank}"), "rank": rank},
        **{"program": "train.py", "pid": 4000 + (rank or 0), "gpu": 0, "gpu_name": "Synthetic"},
        **{"steps": steps, "span_ns": span, "pace_ns": pace_ms * MS, "device_ns": 15 * MS},
        **{"device_low_ns": 14.8 * MS, "device_high_ns": 15.2 * MS, "busy_share": 0.75},
        **{"startup_ns": 3000 * MS, "watched_ns": span + 3000 * MS, "cost": 0.011},
        **{"lost_calls": 0, "queue_depth_max": 212, "lead_ns": MS, "blocked_launches": 0},
        **{key: totals[key] for key in COUNTS},
        **{f"step_{key}": totals[key] / steps for key in COUNTS},
        "step_ranges": {key: [usual[key], most[key]] for key in COUNTS},
        "account": {
            "kernels": span * 3 // 4 - in_collectives,
            "collectives": in_collectives,
            "waits": span // 4,
        },
        "limit": "waits",
        "sentences": ["The waits are the limit."],
        "notes": [],
        "remedies": [
            {"cause": cause, "speedup": gain, "advice": advice, "name": f"the {cause}"}
            | {"at_most": cause != "waits", "worthwhile": gain > 1}
            for cause, gain, advice in (
                ("waits", 1.33, "Remove the wait"),
                ("copies", 1, "Overlap"),
            )
        ],
        "graph_speedup": 1.47,
        "graph_blockers": [last],
        "wait_sites": [{**last, "origin": library, "blocked_ns": span // 5, "speedup": 1.33}],
        "lines": [
            {**place, **time, **line.counts(steps), "device_ns": 0, "source": line.source}
            for line, place, time in zip(lines, places, times, strict=True)
        ],
        "functions": [
            {"file": main["file"], "function": "train", "launches": totals["launches"]}
            | {"host_ns": span, "device_ns": span * 3 // 4, "idle_ns": span // 4}
        ],
        "pauses": [
            {**places[0], "count": steps, "host_ns": span // 8, "idle_ns": 0, "asleep": True}
        ],
        "frames": [main, *places],
        "stacks": [
            {"frames": [0, index + 1], **times[index], "launches": line.counts(steps)["launches"]}
            for index, line in enumerate(lines)
        ],
        "over_time": [
            {"begin_ns": begin, "end_ns": begin + 3000 * MS, "pace_ns": pace}
            | {"busy_share": busy, "queue_depth": depth}
            for begin, pace, busy, depth in ((0, None, 0.1, 2), (3000 * MS, pace_ms * MS, 0.75, 90))
        ],
    }


def without_a_loop(watched):
    absent = dict.fromkeys(key for key in watched if key.startswith(("step", "pace", "device")))
    return watched | absent | {"row": "watch/run", "over_time": watched["over_time"][:1]}


def row(own, watched):
    times, prefix = (("pace", "device"), "step_") if watched["steps"] else (("span",), "")
    metrics = {key: own.metric(watched[f"{key}_ns"]) for key in times}
    metrics |= {key: own.count(watched[prefix + key]) for key in COUNTS}
    return {"name": watched["row"], "status": "ok", "own": True, "metrics": metrics}
