"""Starts a program under a tool, and holds it before its loop until the GPU is free."""

import atexit
import ctypes
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from watching.programs import Entry

if TYPE_CHECKING:
    from running import Loop

SOURCES = Path(__file__).resolve().parents[1] / "programs"
RESULTS = Path(os.environ["RESULTS"])
# The benchmark removes it at its end, which dismisses any program that is still held.
SCRATCH = tempfile.mkdtemp(dir=os.environ["SCRATCH"])


def watcher(name: str) -> list[str]:
    return [os.environ["EXECUTABLE"], "watch", "-o", str(RESULTS / f"{name}.json"), "--"]


def nsys() -> list[str]:
    flags = ["--trace=cuda", "--sample=none", "--cpuctxsw=none", f"--output={SCRATCH}/trace"]
    return [os.environ["NSYS"], "profile", *flags]


def entry_of(name: str) -> Entry:
    (entry,) = json.loads((RESULTS / f"{name}.json").read_text())["watched"]
    return dict(entry)


def _build(source: Path, suffix: str, *flags: str) -> str:
    built = f"{SCRATCH}/{source.stem}{suffix}"
    common = ["-std=c++20", "-O2", "-g", "-arch=native"]
    subprocess.run(["nvcc", *common, *flags, "-o", built, str(source)], check=True)
    return built


def command_of(name: str) -> list[str]:
    source = SOURCES / f"{name}.cu"
    return [_build(source, "")] if source.exists() else [sys.executable, f"{SOURCES / name}.py"]


def loops_of(name: str) -> "Callable[[str], Loop]":
    """The program's loop in this process, by the change that is made to it."""
    source = SOURCES / f"{name}.cu"
    if not source.exists():
        sys.path.append(str(SOURCES))
        make_loop: Callable[[str], Loop] = importlib.import_module(name).make_loop
        return make_loop
    solve = ctypes.CDLL(_build(source, ".so", "-shared", "-Xcompiler=-fPIC")).solve
    callback = ctypes.CFUNCTYPE(None)
    return lambda change: lambda steps, after: solve(steps, bool(change), callback(after))


class HeldProgram:
    def __init__(self, command: Sequence[str], log_name: str) -> None:
        self._turn = tempfile.TemporaryDirectory(dir=SCRATCH)
        self._folder, self.log = Path(self._turn.name), RESULTS / f"{log_name}.txt"
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [*command, "--turn", self._turn.name],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        atexit.register(self._dismiss)

    def wait_until_ready(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._process.poll() is None and time.monotonic() < deadline:
            if (self._folder / "ready").exists():
                return
            time.sleep(0.05)

    def run(self, meanwhile: Callable[[], object] = lambda: None) -> tuple[float, int]:
        """A step's time in ns, by the program's own clock, and the exit status."""
        (self._folder / "go").touch()
        while (status := self._process.poll()) is None:
            time.sleep(0.15)
            meanwhile()
        output = self.log.read_text(errors="replace")
        if not (pace := re.search(r"^([\d.]+) ms a step", output, re.MULTILINE)):
            raise RuntimeError(f"the program ended with status {status}:\n{output[-1000:]}")
        return float(pace[1]) * 1e6, status

    def _dismiss(self) -> None:
        self._turn.cleanup()
        self._process.wait()
