"""Runs Python programs on the mock driver, under `launchbench watch` or by themselves."""

import importlib.util
import os
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress

import pytest

PRELUDE = """\
import os, signal, subprocess, sys, time
import mockcuda as cuda
def steps(count):
    for _ in range(count):
        for _ in range(5):
            cuda.launch(1000)
        cuda.item()
def say(*words):
    os.write(1, " ".join(map(str, words)).encode() + b"\\n")
"""


class Watcher:
    def __init__(self, launchbench, build):
        self.launchbench = launchbench
        self.folder = launchbench.folder
        self.out = launchbench.out
        self.hide("libnvidia-ml.so.1")  # A real one would load the mock.
        self.env = {
            "LD_LIBRARY_PATH": f"{self.folder}:{build / 'mock'}",
            "PYTHONPATH": f"{build / 'python'}:{build / 'mock/site-packages'}",
        }

    def hide(self, library):
        """The search for a library fails at the first file of that name, if that is not one."""
        (self.folder / library).touch()

    def script(self, source, name="train.py"):
        """Gives the command that runs it."""
        (self.folder / name).write_text(PRELUDE + textwrap.dedent(source))
        return [sys.executable, name]

    def start(self, command, *flags, env=None, **options):
        options = {"stdin": subprocess.PIPE, "start_new_session": True} | options
        arguments = ["watch", "-o", self.out, *flags, "--", *command]
        return self.launchbench.start(*arguments, env=self.env | (env or {}), **options)

    def finish(self, process):
        return self.launchbench.finish(process, timeout=60)

    def run(self, command, *flags, **options):
        return self.finish(self.start(command, *flags, **options))

    def unwatched(self, command, env=None, **options):
        env = os.environ | self.env | (env or {})
        options |= {"cwd": self.folder, "capture_output": True, "text": True, "timeout": 60}
        return subprocess.run(command, env=env, check=False, **options)

    def entries(self, name="out.json"):
        return self.launchbench.read(name).document["watched"]

    def files(self):
        return sorted(each.name for each in self.folder.iterdir() if "json" in each.name)


@pytest.fixture
def watcher(launchbench, folders):
    yield Watcher(launchbench, folders[1])
    for process in launchbench.started:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def validate(request):
    """Without jsonschema, the rest of each test still runs."""
    has_it = importlib.util.find_spec("jsonschema")
    return request.getfixturevalue("validate") if has_it else lambda document: None
