"""Holds what launchbench finds against the line marked `# waits`, and against CUPTI's counts."""

import inspect
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

import launchbench
from cases import Case, Options, Score
from cupti import tracing

Work = Callable[[], object]
Line = tuple[str, int]


def marked_lines(fn: Work) -> set[Line]:
    lines, first = inspect.getsourcelines(fn)
    file = inspect.getfile(fn)
    return {(file, first + number) for number, line in enumerate(lines) if "# waits" in line}


def brief(lines: dict[Line, int]) -> str:
    texts = [f"{count} at {Path(file).name}:{line}" for (file, line), count in lines.items()]
    return ", ".join(texts) or "none"


@contextmanager
def sync_warnings() -> Iterator[Counter[Line]]:
    """It is filled in when the block ends."""
    lines: Counter[Line] = Counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            yield lines
        finally:
            torch.cuda.set_sync_debug_mode("default")
    about_waits = (each for each in caught if "called a synchronizing" in str(each.message))
    lines.update((each.filename, each.lineno) for each in about_waits)


def complaints_of_no_waits(fn: Work) -> dict[Line, int]:
    try:
        with launchbench.no_waits():
            fn()
    except AssertionError as error:
        found = re.findall(r"^\s*(\S.*?):(\d+) waits (once|\d+)", str(error), re.MULTILINE)
        if not found:
            raise
        return {(file, int(line)): int(times.replace("once", "1")) for file, line, times in found}
    return {}


def other_tools(fn: Work) -> str:
    with sync_warnings() as warned:
        fn()
    with tracing() as traced:
        fn()
    return f" (PyTorch warns {warned.total()}, CUPTI {traced.waits})"


def score_waits(options: Options, fn: Work, count: int | None = None) -> Score:
    """Without a count, any number of waits at the marked line is right."""
    marked, trials = marked_lines(fn), options.trials

    def is_right(found: dict[Line, int]) -> bool:
        return found.keys() == marked and count in (None, sum(found.values()))

    waits = launchbench.find_waits(fn, calls=trials)
    found = {(wait.file, wait.line): wait.count for wait in waits}
    blocks = [complaints_of_no_waits(fn) for _ in range(trials)]
    wrong = [each for each in blocks if not is_right(each)]
    least = min((wait.waiting_calls for wait in waits), default=trials)
    answer = f"{brief(found)} in {least} calls; no_waits {trials - len(wrong)}/{trials}"
    answer += f", else {brief(wrong[0])}" if wrong else ""
    truth = ", ".join(f"{count or 'some'} at :{line}" for _, line in marked) or "none"
    # Once it has run, the profiler stays in the process. The crowded runs are without it.
    truth += "" if options.worker["name"].endswith("crowded") else other_tools(fn)
    return Score(truth, answer, is_right(found) and least == trials and not wrong)


def counting_case(make: Callable[[], Work]) -> Case:
    def case(options: Options) -> Iterator[Score]:
        preloaded = os.environ.get("LD_PRELOAD")
        if preloaded and Path(preloaded).name not in Path("/proc/self/maps").read_text():
            raise RuntimeError(f"{preloaded} was not loaded")
        fn = make()
        for _ in range(3):
            fn()
        with launchbench.expect() as alone:
            fn()
        with tracing() as traced, launchbench.expect() as beside:
            fn()
        truth, *answers = ((each.launches, each.copies) for each in (traced, alone, beside))
        yield Score(
            "CUPTI: {} launches, {} copies".format(*truth),
            "{} alone, {} beside it".format(*answers),
            sum(truth) > 0 and answers == [truth, truth],
        )

    return case
