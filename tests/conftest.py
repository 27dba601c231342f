"""Runs the built programs as a user would."""

import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BUILD = Path(os.environ.get("LAUNCHBENCH_BUILD", ROOT / "build"))
LAUNCHER_VARIABLES = ("SLURM_", "OMPI_COMM", "PMI_", "MPI_LOCAL", "MV2_", "BENCHMARK_")

# A shell starts a background job with Ctrl-C ignored, and the programs would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def refuse_constant(name):
    raise ValueError(f"{name} is not strict JSON")


class Results:
    def __init__(self, text):
        self.document = json.loads(text, parse_constant=refuse_constant)
        self.context = self.document["context"]
        self.own = self.context["launchbench"]
        self.rows = self.document["benchmarks"]
        self.by_name = {each["name"]: each for each in self.document["measurements"]}

    def __getitem__(self, name):
        return self.by_name[name]

    def value(self, name, metric):
        return self[name]["metrics"][metric]["value"]

    def with_status(self, status):
        return {n: m.get("reason") for n, m in self.by_name.items() if m["status"] == status}


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str
    results: Results | None


class Program:
    def __init__(self, name, folder):
        self.path = BUILD / name
        self.folder = folder
        self.out = folder / "out.json"
        self.started = []

    def start(self, *arguments, env=None, prefix=(), **options):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(LAUNCHER_VARIABLES)}
        process = subprocess.Popen(
            [*prefix, self.path, *arguments],
            env=inherited | (env or {}),
            cwd=self.folder,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
            text=True,
            errors="replace",
        )
        self.started.append(process)
        return process

    def finish(self, process, timeout=180):
        stdout, stderr = process.communicate(timeout=timeout)
        assert "runtime error:" not in (stderr or "")
        assert "Sanitizer:" not in (stderr or "")
        return Finished(process.returncode, stdout, stderr, self.read(self.out))

    def run(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def measure(self, selection, *arguments, **options):
        """Runs with a filter and a result file."""
        return self.run(*self.flags(selection), *arguments, **options)

    def flags(self, selection):
        return [f"--benchmark_filter={selection}", f"--benchmark_out={self.out}"]

    def read(self, name):
        path = self.folder / name
        return Results(path.read_text()) if path.is_file() else None

    parse = staticmethod(Results)

    def end_leftovers(self):
        for process in self.started:
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Gives a built program, in a folder of its own."""
    made = []

    def make(name):
        made.append(Program(name, tmp_path_factory.mktemp(name)))
        return made[-1]

    yield make
    for each in made:
        each.end_leftovers()


@pytest.fixture
def synthetic(program):
    return program("synthetic_bench")


@pytest.fixture
def launchbench(program):
    return program("launchbench")


@pytest.fixture(scope="session")
def folders():
    return ROOT, BUILD


@pytest.fixture(scope="session")
def validate():
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((ROOT / "docs/result.schema.json").read_text())
    return jsonschema.Draft202012Validator(schema).validate


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.005)
        return found

    return wait


@pytest.fixture(scope="session")
def is_gone():
    def gone(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
        except OSError:
            return True

    return gone


@pytest.fixture(scope="session")
def mpirun():
    """The start of a command that runs that many ranks on this host."""
    if subprocess.run("mpirun --version | grep -q Open", shell=True, check=False).returncode:
        pytest.skip("needs Open MPI's mpirun")
    flags = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    return lambda ranks: ["mpirun", *flags, "-n", str(ranks)]
