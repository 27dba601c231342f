"""Stacks on each CPython that is here. LAUNCHBENCH_PYTHONS lists more, with colons between."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def pythons():
    on_the_path = [shutil.which(f"python3.{minor}") for minor in range(10, 15)]
    given = os.environ.get("LAUNCHBENCH_PYTHONS", "").split(":")
    return sorted(
        {os.path.realpath(each) for each in (sys.executable, *on_the_path, *given) if each}
    )


@pytest.mark.parametrize("python", pythons())
def test_stacks_are_pythons_own(run, python):
    if subprocess.run([python, "-V"], capture_output=True, check=False).returncode:
        pytest.skip("a version manager's stand-in for a Python that is not chosen")
    assert run(python, Path(__file__).parent / "programs/stacks.py").startswith("checked")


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
