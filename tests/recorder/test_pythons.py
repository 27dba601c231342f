"""Stacks on each CPython that is here. LAUNCHBENCH_PYTHONS lists more, with colons between."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def pythons():
    """Each one's file, and whether it is free-threaded."""
    names = [f"python3.{minor}{flag}" for minor in range(10, 15) for flag in ("", "t")]
    given = os.environ.get("LAUNCHBENCH_PYTHONS", "").split(":")
    ask = "import os, sys; print(os.path.realpath(sys.executable), 't' in sys.abiflags, sep=':')"
    found = {}
    for each in filter(None, [sys.executable, *map(shutil.which, names), *given]):
        # A version manager has stand-ins for versions that it won't run.
        done = subprocess.run([each, "-Sc", ask], capture_output=True, text=True, check=False)
        if done.returncode == 0:
            file, _, answer = done.stdout.strip().rpartition(":")
            found[file] = answer == "True"
    return found


def test_stacks_are_pythons_own(run, pythons):
    for python in (each for each, is_free_threaded in pythons.items() if not is_free_threaded):
        assert run(python, Path(__file__).parent / "programs/stacks.py").startswith("checked")


def test_each_python_is_watched_with_its_lines(run, pythons, folders, tmp_path):
    source = [
        "import threading, mockcuda as cuda",
        "def étape():",
        "    cuda.use()",
        "    for _ in range(30):",
        "        cuda.launch(1000)",
        "        cuda.item()",
        "cuda.start()",
        "étape()",
        "thread = threading.Thread(target=étape)",
        "thread.start(), thread.join()",
    ]
    (tmp_path / "train.py").write_text("\n".join(source), "utf-8")
    for python in pythons:
        run(folders[1] / "launchbench", "watch", "-o", "out.json", "--", python, "train.py")
        (entry,) = json.loads((tmp_path / "out.json").read_text("utf-8"))["watched"]
        sites = [(Path(s["file"]).name, s["line"], s["function"]) for s in entry["wait_sites"]]
        assert (python, sites, entry["waits"]) == (python, [("train.py", 6, "étape")], 60)


def test_an_unknown_python_gives_native_frames_and_says_so(script):
    source = """
        import ctypes, warnings
        import launchbench, mockcuda as cuda

        # As in a build with other options. From 3.13 the offsets are published, after a cookie.
        size_of_code = ctypes.c_long.from_address(id(type((lambda: 0).__code__)) + 32)
        cookie = (ctypes.c_char * 8).in_dll(ctypes.pythonapi, "_PyRuntime")
        size_of_code.value += 8
        cookie.raw = cookie.raw.replace(b"xdebugpy", b"whatever")
        cuda.start()
        with warnings.catch_warnings(record=True) as caught, launchbench.expect():
            size_of_code.value -= 8
        (wait,) = launchbench.find_waits(cuda.synchronize, calls=2)
        print(caught[0].message, [frame.filename for frame in wait.stack])
    """
    output = script(source)
    assert "can't read the stacks of this Python" in output
    assert "ctypes" in output
    assert "mockcuda.py" not in output
