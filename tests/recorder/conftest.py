"""These tests run programs on the mock driver, with the recorder loaded late or preloaded."""

import os
import socket
import subprocess
import sys
import textwrap
import uuid

import pytest

collect_ignore = ["cases"]  # test_cases.py runs them


@pytest.fixture(scope="session")
def mock(folders):
    return folders[1] / "mock"


@pytest.fixture
def preloaded(folders):
    """The environment in which `launchbench watch` runs a program. Nothing reads the records."""
    name = f"launchbench-test-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as watcher:
        watcher.bind("\0" + name)
        watcher.listen(64)
        yield {
            "LD_PRELOAD": str(folders[1] / "launchbench-recorder.so"),
            "LAUNCHBENCH_WATCHER": name,
        }


@pytest.fixture(params=["late", "preloaded"])
def way_in(request):
    return request.getfixturevalue("preloaded") if request.param == "preloaded" else {}


@pytest.fixture
def run(mock, tmp_path):
    """Runs a command on the mock, and gives its output."""

    def run_on_mock(*command, env=(), status=0):
        paths = {"LD_LIBRARY_PATH": str(mock), "PYTHONPATH": str(mock / "site-packages")}
        done = subprocess.run(
            command,
            env=os.environ | paths | dict(env),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run_on_mock


@pytest.fixture
def script(run, tmp_path):
    """Runs Python source in a process of its own."""

    def run_script(source, *arguments, python=sys.executable, **options):
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        return run(python, "script.py", *arguments, **options)

    return run_script
