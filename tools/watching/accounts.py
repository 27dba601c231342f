"""One program's watched run, beside the truth, for which the program also runs in this process."""

import functools
import gc
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count

import torch

import launchbench
from cases import Options, Score, by_name
from cupti import Traced, tracing
from loops.scoring import near
from pairs import in_pairs
from watching import processes
from watching.programs import PROGRAMS, Entry

NAME = os.environ["PROGRAM"]
PROGRAM = PROGRAMS[NAME]
LEAST_GAIN = 1.02  # Of a remedy that is worth it.
LEAD_IN = 4

command = [*processes.command_of(NAME), "--steps", str(PROGRAM.steps)]
held = {"watch": processes.HeldProgram([*processes.watcher(NAME), *command], NAME)}
if os.environ.get("NSYS"):
    held["nsys"] = processes.HeldProgram([*processes.nsys(), *command], f"{NAME}-nsys")
make_loop = processes.loops_of(NAME)
loops = {change: make_loop(change) for change in ("", *PROGRAM.changes)}
for each_loop in loops.values():
    each_loop(LEAD_IN, lambda: None)
gc.freeze()  # The Trainer collects garbage in each run, which would take most of the time.
held["watch"].wait_until_ready(60)
held.get("nsys", held["watch"]).wait_until_ready(10)
clocks_mhz: dict[str, list[int]] = {"watched": [], "unwatched": []}


def note_the_clock(run: str) -> None:
    with suppress(Exception):  # NVML is optional.
        clocks_mhz[run].append(torch.cuda.clock_rate())


def pace_ns(change: str = "") -> float:
    """Of an unwatched loop, from an idle device to an idle device."""
    steps, numbers, times = PROGRAM.steps // 18 * 2, count(1), []

    def after_step() -> None:
        if next(numbers) in (LEAD_IN, LEAD_IN + steps):
            torch.cuda.synchronize()
            times.append(time.perf_counter_ns())

    loops[change](LEAD_IN + steps, after_step)
    note_the_clock("unwatched")
    return (times[1] - times[0]) / steps


@functools.cache
def watched() -> tuple[Entry, float]:
    """The result, and the time of a step by the program's own clock."""
    pace, status = held["watch"].run(lambda: note_the_clock("watched"))
    if status != 0:
        raise RuntimeError(f"watch ended with status {status}: see {held['watch'].log}")
    return processes.entry_of(NAME), pace


def for_a_step(key: str) -> float:
    """An entry's figure for one of the program's steps, whichever of its loops watch took."""
    entry, pace = watched()
    if not entry["steps"]:
        raise RuntimeError("watch found no loop")
    is_inner = pace / entry["pace_ns"] > PROGRAM.inner_steps**0.5
    return float(entry[key]) * (PROGRAM.inner_steps if is_inner else 1)


def account(options: Options) -> Iterator[Score]:
    note_the_clock("unwatched")  # The first reading is slow, so it comes before any timing.
    entry, pace = watched()
    if options.verbose:
        print(held["watch"].log.read_text(), flush=True)
    shares = {cause: ns / entry["span_ns"] for cause, ns in entry["account"].items()}
    parts = ", ".join(f"{cause} {share:.0%}" for cause, share in shares.items() if share >= 0.01)
    yield Score(
        PROGRAM.limit, f"{entry['limit']}: {parts}", entry["limit"] == PROGRAM.limit, "limit"
    )
    remedies = [each for each in entry["remedies"] if (each["speedup"] or 0) >= LEAST_GAIN]
    top = remedies[0]["cause"] if remedies else "kernels"
    listed = ", ".join(f"{each['cause']} {each['speedup']:.2f}" for each in remedies[:3])
    yield Score(PROGRAM.limit, listed or "none", top == PROGRAM.limit, "top remedy")
    yield near(pace, for_a_step("pace_ns"), f"pace, of {entry['steps']} steps")
    if PROGRAM.limit == "kernels":
        queue = f"depth {entry['queue_depth_max']}, {entry['blocked_launches']} launches blocked"
        yield Score("full", queue, entry["blocked_launches"] > 0, "queue")


def gains(options: Options) -> Iterator[Score]:
    for change, predict in PROGRAM.changes.items():
        readings = in_pairs(pace_ns, functools.partial(pace_ns, change), options.pairs)
        real = sorted(before / after for before, after in readings)
        truth, predicted = statistics.median(real), predict(watched()[0])
        error = predicted / truth - 1
        spread = f"{truth:.2f} ({real[0]:.2f} to {real[-1]:.2f})"
        yield Score(spread, f"{predicted:.2f} ({error:+.1%})", abs(error) <= 0.1, change)


@functools.cache
def plain_ns() -> float:
    return pace_ns()


def beside_a_plain_run(_: Options) -> Iterator[Score]:
    """Processes differ by several percent anyway. The group `overhead` measures in pairs."""
    entry, pace = watched()
    added = f"{pace / plain_ns() - 1:+.1%}; watch estimates {entry['cost']:.1%}"
    yield Score(f"{plain_ns() / 1e6:.3f} ms", added, None)
    ranges = (f"{run} {min(mhz)} to {max(mhz)}" for run, mhz in clocks_mhz.items() if mhz)
    yield Score(f"SM clock in MHz: {', '.join(ranges) or 'unknown'}", "", None)


def under_nsys(_: Options) -> Iterator[Score]:
    if "nsys" in held:
        yield Score(f"{held['nsys'].run()[0] / plain_ns() - 1:+.1%} on the plain run", "", None)


def device(_: Options) -> Iterator[Score]:
    def device_ns(steps: int) -> float:
        return launchbench.measure(lambda: loops[""](steps, lambda: None), budget=0.5).device.value

    truth = (device_ns(4) - device_ns(1)) / 3 if PROGRAM.has_set_up else device_ns(1)
    yield near(truth, for_a_step("device_ns"), "")


def counts(_: Options) -> Iterator[Score]:
    """This is after all timing, since the profiler leaves the host slower."""
    steps, numbers, traces = 2, count(1), list[Traced]()
    with ExitStack() as trace:

        def after_step() -> None:
            number = next(numbers)
            if number == LEAD_IN:
                traces.append(trace.enter_context(tracing()))
            elif number == LEAD_IN + steps:
                trace.close()

        loops[""](LEAD_IN + steps, after_step)
    launches, waits = for_a_step("step_launches"), for_a_step("step_waits")
    lost = watched()[0]["lost_calls"]
    yield Score(
        f"CUPTI: {traces[0].launches / steps:g} launches, {traces[0].waits / steps:g} waits",
        f"{launches:g} launches, {waits:g} waits, {lost} lost",
        round(launches) == traces[0].launches / steps and lost == 0,
    )


CASES = by_name(account, gains, beside_a_plain_run, device, counts, under_nsys)
