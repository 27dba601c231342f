"""The recorder in programs without Python. .ci/arm runs these under an emulator."""

import os
import re
import shlex

EMULATOR = shlex.split(os.environ.get("LAUNCHBENCH_EMULATOR", ""))


def test_native_cases(run, mock, way_in):
    settings = way_in | {"LD_LIBRARY_PATH": f"{mock}:{mock.parent}"}
    # They are for the program, and not for the emulator.
    env = {"QEMU_SET_ENV": ",".join(map("=".join, settings.items()))} if EMULATOR else settings
    command = [*EMULATOR, mock / "native_cases"]
    cases = run(*command, env=env).split()
    assert cases
    for case in cases:
        run(*command, case, env=env)


def test_the_recorder_needs_only_libc_and_exports_little(run, mock):
    listing = run(
        "readelf", "-W", "--dynamic", "--dyn-syms", mock.parent / "launchbench-recorder.so"
    )
    needed = set(re.findall(r"NEEDED.*\[(?!ld-linux)(\w+)", listing))
    assert {"libc"} <= needed <= {"libc", "libdl", "libpthread"}
    exported = set(re.findall(r"(?:GLOBAL|WEAK|UNIQUE) +DEFAULT +\d+ (\w+)", listing))
    assert exported == {"dlsym", "cuInit", "InitializeInjectionNvtx2", "launchbench_recorder_2"}
