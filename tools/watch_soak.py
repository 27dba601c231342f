"""Tries `launchbench watch` hard, on the mock driver. Run scripts/test first, which builds that.

    python tools/watch_soak.py [--seconds 6] [--runs 200] [--first-seed 0] [--build build]

It fails unless the watcher keeps up with a million calls a second and loses none, stays under
200 MB and takes no more for a run ten times as long, and runs with random kills, stops and
interrupts leave no hang, stray process or damaged file.
"""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

RATE = 1_000_000
CALLS_IN_A_STEP = 1002
MOST_MB = 200
LIMIT_S = 30
ROOT = Path(__file__).parent.parent


def loop(build: Path, seconds: float, rate: int) -> list[str]:
    return [str(build / "mock_loop"), str(round(seconds * rate / CALLS_IN_A_STEP)), str(rate)]


def peak_mb(pid: int) -> float:
    """The watcher's own, with the pages that it shares with the program."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def keep_up(build: Path, folder: Path, seconds: float) -> tuple[float, list[str]]:
    """Gives the watcher's memory, and the faults."""
    out = folder / "fast.json"
    command = [str(build / "launchbench"), "watch", "-o", str(out), *loop(build, seconds, RATE)]
    memory = 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watcher:
        while watcher.poll() is None:
            memory = max(memory, peak_mb(watcher.pid))
            time.sleep(0.005)
        launches, rate = map(float, watcher.communicate()[0].split())
    (entry,) = json.loads(out.read_text())["watched"]
    print(
        f"{seconds:g} s at {rate:,.0f} calls a second: {entry['launches']:,} of {launches:,.0f} "
        f"launches seen, {entry['lost_calls']:,} calls lost, {memory:.0f} MB, "
        f"a file of {out.stat().st_size:,} bytes"
    )
    checks = {
        "calls were lost": entry["lost_calls"] > 0 or entry["launches"] != launches,
        "the program fell short of the rate": rate < 0.99 * RATE,
        f"the watcher took over {MOST_MB} MB": memory > MOST_MB,
    }
    return memory, [fault for fault, is_so in checks.items() if is_so]


def members(group: int) -> dict[int, str]:
    """The living processes of a group, with their names."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            head, _, tail = path.read_text(errors="replace").rpartition(") ")
            state, _, its_group = tail.split()[:3]
            if int(its_group) == group and state != "Z":
                found[int(path.parent.name)] = head.partition("(")[2]
    return found


def disturb(watcher: int, chance: random.Random) -> list[tuple[str, signal.Signals]]:
    """Sends a few signals to the watcher, a program or their whole group. Gives whom and which."""
    ends = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
    sent = []
    for _ in range(chance.randint(1, 3)):
        time.sleep(chance.choice([0.01, 0.1, 0.3]) * chance.random())
        number = chance.choice([*ends, signal.SIGSTOP, signal.SIGSTOP, signal.SIGTSTP])
        programs = [pid for pid, name in members(watcher).items() if name == "mock_loop"]
        targets = {"watcher": watcher, "group": -watcher}
        if programs:
            targets["program"] = chance.choice(programs)
        whom = chance.choice(sorted(targets))
        sent.append((whom, number))
        with suppress(ProcessLookupError):
            os.kill(targets[whom], number)
            if number not in ends:
                time.sleep(0.2 * chance.random())
                os.kill(targets[whom], signal.SIGCONT)
    return sent


def file_faults(out: Path, said: str, was_killed: bool) -> Iterator[str]:
    import jsonschema  # The fast runs do without it.

    if not out.exists():
        if "The full report" in said:
            yield "a lost file"
    else:
        try:
            schema = json.loads((ROOT / "docs/result.schema.json").read_text())
            jsonschema.Draft202012Validator(schema).validate(json.loads(out.read_text()))
        except (ValueError, jsonschema.ValidationError):
            yield "a damaged file"
    if not was_killed and set(out.parent.iterdir()) - {out}:
        yield "a stray file"
    if "error:" in said:
        yield "an error"


def disturbed_run(build: Path, folder: Path, seed: int) -> tuple[bool, list[str]]:
    """Gives whether there was a file, and the faults."""
    chance = random.Random(seed)
    out = folder / str(seed) / "out.json"
    out.parent.mkdir()
    program = loop(build, 0.4, 200_000)
    if chance.random() < 0.3:
        program = ["sh", "-c", '"$@" & "$@"; wait', "sh", *program]
    every = chance.choice([[], ["--every", "0.02"]])
    command = [str(build / "launchbench"), "watch", "-o", str(out), *every, "--", *program]
    with tempfile.TemporaryFile("w+") as log:
        watcher = subprocess.Popen(command, stdout=log, stderr=log, preexec_fn=os.setpgrp)
        sent = disturb(watcher.pid, chance)
        deadline = time.monotonic() + LIMIT_S
        while members(watcher.pid) and time.monotonic() < deadline:
            time.sleep(0.01)
        faults = []
        if left := members(watcher.pid):
            faults.append("a hang" if watcher.pid in left else "a stray process")
            os.killpg(watcher.pid, signal.SIGKILL)
        status = watcher.wait()
        log.seek(0)
        said = log.read()
    if status != 0 and -status not in [number for _, number in sent]:
        faults.append("a wrong status")
    was_killed = ("watcher", signal.SIGKILL) in sent or ("group", signal.SIGKILL) in sent
    faults += file_faults(out, said, was_killed)
    if faults:
        print(f"seed {seed}: {faults} after {sent}; status {status}, left {left}\n{said[-500:]}")
    return out.exists(), faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=6, help="of the shorter fast run, or 0")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    arguments = parser.parse_args()
    faults: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name:
        build, folder = arguments.build.resolve(), Path(name)
        if arguments.seconds:
            short, first = keep_up(build, folder, arguments.seconds)
            long, second = keep_up(build, folder, 10 * arguments.seconds)
            faults.update(first + second + ["the memory grew with time"] * (long > 1.1 * short))
        files = 0
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.runs):
            has_file, found = disturbed_run(build, folder, seed)
            files += has_file
            faults.update(found)
    print(f"{arguments.runs} disturbed runs, of which {files} got far enough to write a file.")
    print(f"Faults: {dict(faults) or 'none'}")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
