"""What only a real process shows: its streams, its imports and its exit status."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import launchplot as package


def run(*arguments, stdout=subprocess.PIPE, **environment):
    command = [sys.executable, "-m", "launchplot", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(Path(package.__file__).parents[1])} | environment
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=environment, timeout=60
    )


def test_version_and_usage(launchplot):
    assert launchplot("--version").out == f"launchplot {package.__version__}\n"
    assert launchplot().status == 2
    for command in ("report", "compare", "predict", "export", "timeline"):
        assert launchplot(command, "--help").out.startswith(f"usage: launchplot {command}")


def test_compare_needs_neither_matplotlib_nor_unicode(synthetic_folder):
    folders = (synthetic_folder, synthetic_folder)
    done = run("compare", *folders, PYTHONIOENCODING="ascii", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    assert b"No regression." in done.stdout
    assert b"launchplot.cli" in done.stderr and b"matplotlib" not in done.stderr


@pytest.mark.parametrize("command", ["export", "compare"])
def test_a_closed_pipe_is_quiet_and_is_no_regression(synthetic_folder, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(command, synthetic_folder, synthetic_folder, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_progress_goes_to_a_terminal_and_not_into_the_output(synthetic_folder):
    plain = run("export", synthetic_folder, FORCE_COLOR="", TTY_COMPATIBLE="0")
    terminal = run("export", synthetic_folder, FORCE_COLOR="1", TTY_COMPATIBLE="1", TERM="xterm")
    assert b"Reading" in terminal.stderr
    assert terminal.stdout == plain.stdout != b""


def test_compare_does_not_load_numpy_whose_blas_can_exit_with_1(synthetic_folder):
    done = run("compare", synthetic_folder, synthetic_folder, PYTHONPROFILEIMPORTTIME="1")
    assert b"launchplot.results" in done.stderr and b"numpy" not in done.stderr


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full", ">/dev/full 2>&-", "x 2>/dev/full"])
def test_a_stream_that_cannot_be_written_is_no_regression(synthetic_folder, redirection):
    script = f'"$0" -m launchplot compare "$1" "$1" --fail-on-regression {redirection}'
    command = ["sh", "-c", script, sys.executable, synthetic_folder]
    done = subprocess.run(command, cwd=Path(package.__file__).parents[1], capture_output=True)
    assert done.returncode == 2
    assert b"Traceback" not in done.stderr


def test_nor_is_a_closed_pipe_on_standard_error(synthetic_folder):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "launchplot", "compare", synthetic_folder, "absent.json"]
    done = subprocess.run(command, cwd=Path(package.__file__).parents[1], stderr=writer)
    os.close(writer)
    assert done.returncode == 2


@pytest.mark.parametrize(
    ("error", "words"), [(MemoryError, "out of memory"), (KeyError, "unexpected KeyError")]
)
@pytest.mark.parametrize("place", ["cli.import_module", "results.inputs.parse_run"])
def test_nor_is_any_other_error(launchplot, synthetic_folder, monkeypatch, place, error, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(f"launchplot.{place}", fail)
    outcome = launchplot("compare", synthetic_folder, synthetic_folder, "--fail-on-regression")
    assert outcome.status == 2
    assert words in outcome.err
