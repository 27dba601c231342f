"""Runs a benchmark's cases, and prints a line for each beside the truth.

A group is a module with `CASES`, in a process of its own. All groups start at once, since importing
takes longest, and then run stage by stage, and all exit at once. After a crash or a hang, a new
process takes the remaining cases.
"""

import argparse
import faulthandler
import importlib
import json
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

BUILD = Path(os.environ.get("LAUNCHBENCH_BUILD", Path(__file__).resolve().parents[1] / "build"))
# Many processes share the CPUs and the GPU.
SHARING = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "HF_HUB_OFFLINE": "1",
    "TRANSFORMERS_VERBOSITY": "error",
}
_IMPORT_SECONDS = 75
_EXIT_SECONDS = 15
_errors_shown: set[str] = set()


@dataclass(frozen=True)
class Score:
    truth: str
    answer: str
    ok: bool | None  # None for a reading with no target.
    part: str = ""

    def show(self, case: str) -> None:
        mark = {True: "ok", False: "MISS", None: "-"}[self.ok if self.ok is None else bool(self.ok)]
        name = f"{case} {self.part}".strip()
        sys.stdout.write(f"{mark:4} {name} | {self.truth} | {self.answer}\n")
        sys.stdout.flush()


Options = argparse.Namespace
Case = Callable[[Options], Iterable[Score]]


@dataclass(frozen=True)
class Group:
    name: str
    module: str
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Stage:
    groups: Sequence[Group]
    is_timed: bool = False  # Then it waits until no group is still importing.
    load: Callable[[], AbstractContextManager[object]] = nullcontext


def hangs_after(seconds: float) -> None:
    """From now. A case that is known to be long may call it."""
    faulthandler.dump_traceback_later(seconds, exit=True)


def by_name(*cases: Case) -> dict[str, Case]:
    return {case.__name__: case for case in cases}


def parser_for(description: str | None) -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=layout)
    parser.add_argument("names", nargs="*", metavar="GROUP[/CASE]", help="each may have a *")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one case")
    parser.add_argument("--deadline", type=float, default=600, help="start no case after so long")
    parser.add_argument("--worker", type=json.loads, help=argparse.SUPPRESS)
    return parser


def is_chosen(options: Options, group: str, case: str | None = None) -> bool:
    patterns = [name.partition("/")[::2] for name in options.names or ["*"]]
    return any(
        fnmatchcase(group, of_group) and (case is None or fnmatchcase(case, of_case or "*"))
        for of_group, of_case in patterns
    )


def failure(error: BaseException) -> Score:
    """The same error's traceback is given once."""
    lines = [line[:300] for line in "".join(traceback.format_exception(error)).splitlines()]
    text = lines[-1] if lines[-1] in _errors_shown else "\n       ".join(["", *lines[-10:]])
    _errors_shown.add(lines[-1])
    return Score("no error", text, False)


def run_cases(options: Options) -> None:
    """In a group's process. It tells the parent when it is ready, each case, and each score."""
    worker = options.worker
    os.set_inheritable(worker["pipe"], False)

    def tell(word: str, text: str = "") -> None:
        os.write(worker["pipe"], f"{word} {text}\n".encode())

    faulthandler.enable()
    hangs_after(_IMPORT_SECONDS)
    cases: Mapping[str, Case] = importlib.import_module(worker["module"]).CASES
    faulthandler.cancel_dump_traceback_later()
    tell("ready")
    if not sys.stdin.readline():
        return
    for name, case in cases.items():
        if name in worker["begun"] or not is_chosen(options, worker["name"], name):
            continue
        tell("case", name)
        hangs_after(options.timeout)
        try:
            is_late = time.time() > worker["deadline"]
            for score in [Score("a run", "past the deadline", False)] if is_late else case(options):
                score.show(f"{worker['name']}/{name}")
                if score.ok is not None:
                    tell("ok" if score.ok else "miss")
        except Exception as error:
            failure(error).show(f"{worker['name']}/{name}")
            tell("miss")
    faulthandler.cancel_dump_traceback_later()
    tell("end")
    sys.stdin.read()
    hangs_after(_EXIT_SECONDS)


class Worker:
    def __init__(self, group: Group, deadline: float) -> None:
        self.group, self.deadline = group, deadline
        self.begun: list[str] = []
        self.marks: list[bool] = []
        self._start()

    def _start(self) -> None:
        reading, writing = os.pipe()
        task = {"name": self.group.name, "module": self.group.module, "begun": self.begun}
        text = json.dumps(task | {"pipe": writing, "deadline": self.deadline})
        self._process = subprocess.Popen(
            [sys.executable, *sys.argv, "--worker", text],
            stdin=subprocess.PIPE,
            pass_fds=[writing],
            env=SHARING | dict(os.environ) | dict(self.group.environment),
        )
        os.close(writing)
        self._news, self._is_ready = os.fdopen(reading), False

    def wait_until_ready(self) -> bool:
        self._is_ready = self._is_ready or bool(self._news.readline())
        return self._is_ready

    def run(self) -> None:
        earlier = len(self.begun)
        if self.wait_until_ready() and self._process.stdin:
            os.write(self._process.stdin.fileno(), b"\n")
        for line in self._news:
            word, _, text = line.rstrip("\n").partition(" ")
            self.begun += [text] * (word == "case")
            self.marks += [word == "ok"] * (word in ("ok", "miss"))
            if word == "end":
                return
        was_in_a_case = len(self.begun) > earlier
        self._fail(self.begun[-1] if was_in_a_case else "(import)")
        if was_in_a_case and time.time() < self.deadline:
            self._start()
            self.run()

    def finish(self) -> None:
        if self._process.returncode is None:
            self._process.communicate()
            if self._process.returncode != 0:
                self._fail("(exit)")

    def _fail(self, where: str) -> None:
        status = self._process.wait()
        Score("no crash or hang", f"status {status}", False).show(f"{self.group.name}/{where}")
        self.marks.append(False)


def main(options: Options, stages: Sequence[Stage]) -> int:
    if options.worker:
        run_cases(options)
        return 0
    began = time.time()
    print("     case | truth | launchbench", flush=True)
    chosen = [[each for each in stage.groups if is_chosen(options, each.name)] for stage in stages]
    staged = [[Worker(each, began + options.deadline) for each in groups] for groups in chosen]
    everyone = [worker for workers in staged for worker in workers]
    for stage, workers in zip(stages, staged, strict=True):
        if not workers:
            continue
        for worker in everyone if stage.is_timed else ():
            worker.wait_until_ready()
        with stage.load(), ThreadPoolExecutor(len(workers)) as threads:
            list(threads.map(Worker.run, workers))
        print(f"     ({time.time() - began:.0f} s so far)", flush=True)
    with ThreadPoolExecutor(len(everyone) or 1) as threads:
        list(threads.map(Worker.finish, everyone))
    marks = [mark for worker in everyone for mark in worker.marks]
    print(f"{sum(marks)} of {len(marks)} are right.")
    return 0 if marks and all(marks) else 1
