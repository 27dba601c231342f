"""What the timeline and the report leave behind: other people's pages, and worker processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import launchplot
from launchplot.cli import main

RESULT = Path(__file__).parents[1] / "data" / "gpus" / "synthetic-middle.json"


@pytest.mark.parametrize("command", ["timeline", "report"])
@pytest.mark.parametrize("page", ["<h1>My notes</h1>", "other"])
def test_a_page_that_is_not_its_own_is_kept(small, write, tmp_path, capsys, command, page):
    inputs, folder = {"timeline": write(small), "report": RESULT}, tmp_path / "out"
    if page == "other":
        (other,) = inputs.keys() - {command}
        for _ in range(2):  # Its own page it does replace.
            assert main([other, str(inputs[other]), "-o", str(folder)]) == 0
    else:
        folder.mkdir()
        (folder / "index.html").write_text(page)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main([command, str(inputs[command]), "-o", str(folder)]) == 2
    assert "will not overwrite it" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


# Each worker makes a temporary file, says that it has begun, and never finishes.
STUCK = """
import os, sys, tempfile, threading
from launchplot.cli import main
from launchplot.report import page
from launchplot.timeline import job
def stuck(*_):
    tempfile.mkstemp()
    os.write(1, b"begun\\n")
    threading.Event().wait()
os.sched_getaffinity = lambda _: {0, 1}
page.save = job.analyse = stuck
sys.exit(main(sys.argv[1:]))"""


@pytest.mark.skipif(sys.platform != "linux", reason="there are no workers")
@pytest.mark.parametrize("command", ["timeline", "report"])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL, signal.SIGINT])
def test_workers_end_with_the_command(small, write, tmp_path, command, stop):
    inputs = [write(small), write(small)] if command == "timeline" else [RESULT]
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", STUCK, command, *inputs, "-o", tmp_path / "out"],
        cwd=Path(launchplot.__file__).parents[1],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        start_new_session=True,
    ) as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == [b"begun\n"] * 2
            process.send_signal(stop)
            process.communicate(timeout=60)  # The pipe ends only when every worker has.
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert list(temporary.glob("launchplot-*")) == []
