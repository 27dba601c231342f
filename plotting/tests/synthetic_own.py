"""Synthetic files as a user's program and Python write them. Every number here is invented."""

PLAIN_CALL, PLAIN_COMPLETE = 3000, 8000


def metric(value, unit="ns", side="both", spread=0.01, **extra):
    better = "higher" if unit == "calls" else "lower"
    return {
        **{"unit": unit, "value": value, "low": value * (1 - spread), "high": value * (1 + spread)},
        **{"interval": "95%", "side": side, "better": better, "repetitions": 10, "samples": 50},
        **{"medians": [value] * 10, "p90": value * 1.1, "p99": None, "max": value * 2, **extra},
    }


def row(stem, axes, metrics, **extra):
    name = stem + "".join(f"/{axis}:{value}" for axis, value in axes.items())
    with_axes = {"axes": axes} if axes else {}
    return {"name": name, "status": "ok", "metrics": metrics, **with_axes, **extra}


def times(call, device, host=1.0, waits=0, **extra):
    """`host` slows all that the host does, the plain launch included."""
    call = call * host + device * bool(waits)
    complete = call + device * (not waits) * (device > call) + PLAIN_COMPLETE - PLAIN_CALL
    plain_complete = PLAIN_CALL * host + PLAIN_COMPLETE - PLAIN_CALL
    return {
        "call": metric(call, side="host", **extra),
        "complete": metric(complete, **extra),
        "device": metric(device, side="device", **extra),
        "call_ratio": metric(call / (PLAIN_CALL * host), "ratio", "host"),
        "complete_ratio": metric(complete / plain_complete, "ratio"),
    } | ({"waits": count(waits)} if waits else {})


def operation(name, call, device, host=1.0, waits=0, **axes):
    metrics = times(call, device, host, waits, headline=True)
    return row(f"latency/{name}", axes, metrics, own=True, operation=name)


def count(value):
    return metric(value, "ratio", "host", spread=0, better="neither")


def loop(name, call=50_000, device=20_000, host=1.0, launches=100, waits=0, allocations=0, **axes):
    """An operation as launchbench 0.2 writes it. Only the first three times are headlines."""
    found = operation(name, call, device, host, waits, **axes)
    pace = max(found["metrics"]["call"]["value"], device)
    on_device = {"as_graph": 0.8 * device, "device_cold": 1.3 * device}
    counts = {"launches": launches, "waits": waits, "allocations": allocations}
    found["metrics"] |= {
        "pace": metric(pace),
        **{key: metric(value, side="device") for key, value in on_device.items()},
        **{key: count(value) for key, value in counts.items()},
    }
    return found


def depth_and_bursts(name, depth, call, device, **axes):
    mine = {"own": True, "operation": name}
    figure = metric(depth, "calls", spread=0, headline=True)
    rows = [row(f"depth/{name}", axes, {"depth": figure}, **mine)]
    for n in (1, 16, 256):
        ends = {"returned": metric(n * call), "complete": metric(n * (call + device))}
        rows.append(row(f"burst/{name}", axes | {"launches": n}, ends, **mine))
    return rows


def comparison(name, call, device, spread=0.015, **axes):
    """`call` and `device` are B over A."""
    metrics = {}
    for key, ratio, time in (("call", call, 4000), ("complete", 1, 9000), ("device", device, 2000)):
        verdict = "same" if ratio == 1 else "better" if ratio < 1 else "worse"
        metrics[f"{key}_ratio"] = metric(ratio, "ratio", spread=spread, verdict=verdict)
        metrics |= {key: metric(time * ratio), f"baseline_{key}": metric(time)}
    return row(f"compare/{name}", axes, metrics, own=True)


def frameworks():
    rows = [
        row("frameworks/launch", {"through": name}, times(call, device), own=True, notes=[version])
        for name, call, device, version in (
            ("Synthetic eager", 9000, 2200, "version 2.1"),
            ("bare launch", 3000, 1500, "CUDA 1.0"),
            ("synthetic.core", 4500, 1600, "version 0.3"),
        )
    ]
    absent = {"name": "frameworks/launch/through:Absent", "axes": {"through": "Absent"}}
    return [*rows, absent | {"status": "skipped", "reason": "not installed", "own": True}]


def program():
    """Plain operations, a sweep over two axes, and comparisons with and without axes."""
    rows = [
        operation("step", 300_000, 12_000),
        *depth_and_bursts("step", 40, 300_000, 12_000),
        operation("solve", 20_000, 900_000, waits=2),
        comparison("fused", 0.944, 1.25),
    ]
    for kind, per_element in (("float", 0.5), ("double", 2)):
        for n in (256, 1024, 4096, 16384, 65536):
            rows.append(operation("scale", 4000, 1000 + per_element * n, n=n, type=kind))
    rows += [comparison("tiled", 1, ratio, fill=fill) for fill, ratio in ((0.25, 1.2), (0.5, 0.8))]
    return rows


def document(context, rows):
    findings = []
    for each in rows:
        if "operation" in each and "device" in each.get("metrics", {}):
            call, device, complete = (
                each["metrics"][key]["value"] for key in ("call", "device", "complete")
            )
            figures = {"limit": "host" if call > 1.1 * device else "device", "call_ns": call}
            figures |= {"device_ns": device, "complete_ns": complete}
            figures["speedup_at_most"] = max(1, call / device) if device else None
            findings.append({"code": "limit", "measurement": each["name"], "figures": figures})
    names = dict.fromkeys(each["name"].partition("/")[0] for each in rows)
    context["launchbench"].update(warning_codes=[], seed=7)
    return {
        "context": context,
        "benchmarks": [],
        "measurements": rows,
        "families": [{"name": name, "title": name, "description": ""} for name in names],
        "findings": findings,
    }
