"""Records a small trace for each diagnosis of `launchplot timeline`, with the true times.

Usage: python tools/timeline_traces.py FOLDER [NAME...]

It needs a GPU, PyTorch, JAX and nvcc, and for one trace nsys (on the PATH, or in NSYS). FOLDER
gets the traces and times.json. The tests read them from plotting/tests/timeline/recorded.

Each recording has a process of its own, so one that fails stops no other. They start together,
and take turns on the GPU.
"""

import ctypes
import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from timeline_anonymize import anonymize_export, anonymize_json
from timeline_programs import CUDA_SOURCE, PROGRAMS, Loop, Program, Step

ALL_SECONDS, START_SECONDS, TURN_SECONDS = 41, 22, 10
REPEATS = 5


def repeat(step: Step, times: int) -> None:
    for _ in range(times):
        step()


def untraced_ms(program: Program, loop: Loop, step: Step) -> float:
    times = []
    repeat(step, program.warm_up)
    for _ in range(REPEATS):
        loop.finish()
        began = time.perf_counter()
        repeat(step, program.steps)
        loop.finish()
        times.append(1000 * (time.perf_counter() - began))
    return round(median(times), 3)


def trace_with_pytorch(program: Program, loop: Loop, scratch: Path) -> Path:
    from torch.profiler import ProfilerActivity, profile, schedule

    path, warm_up = scratch / f"{program.name}.raw.json", max(program.warm_up, 1)
    with profile(
        activities=[ProfilerActivity.CUDA, *[ProfilerActivity.CPU] * (not program.in_cuda)],
        schedule=schedule(wait=0, warmup=warm_up, active=program.steps, repeat=1),
        with_stack=program.with_stack,
        on_trace_ready=lambda done: done.export_chrome_trace(str(path)),
    ) as profiler:
        for number in range(1, warm_up + program.steps + 1):
            loop.step()
            if number in (warm_up, warm_up + program.steps):
                loop.finish()
            profiler.step()
    return path


def trace_with_jax(program: Program, loop: Loop, scratch: Path) -> Path:
    import jax

    with jax.profiler.trace(str(scratch / program.name), create_perfetto_trace=True):
        for number in range(program.steps):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                loop.step()
        loop.finish()
    return next((scratch / program.name).rglob("perfetto_trace.json.gz"))


def trace_with_nsys(program: Program, _: Loop, scratch: Path) -> Path:
    nsys = shutil.which(os.environ.get("NSYS", "nsys")) or sys.exit("nsys was not found")
    options = "trace=cuda sample=none cpuctxsw=none export=sqlite capture-range=cudaProfilerApi"
    options += " capture-range-end=stop"
    command = [nsys, "profile", *(f"--{each}" for each in options.split())]
    command += ["-o", str(scratch / program.name), sys.executable, __file__]
    subprocess.run([*command, "--under-nsys", program.name, str(scratch)], check=True)
    return scratch / f"{program.name}.sqlite"


def play_under_nsys(program: Program, scratch: Path) -> None:
    loop, library = program.build(scratch), ctypes.CDLL(str(scratch / "programs.so"))
    repeat(loop.step, program.warm_up)
    loop.finish()
    library.profile(1)
    repeat(loop.step, program.steps)
    loop.finish()
    library.profile(0)


def record(program: Program, scratch: Path, folder: Path) -> None:
    """Gets ready, and measures when a line comes on the standard input."""
    if program.tracer == "pytorch":
        import torch

        torch.zeros(1, device="cuda")
        importlib.import_module("torch._inductor.config")  # The profiler's slowest import.
    loop = None if program.in_cuda else program.build(scratch)
    if loop:
        loop.step()
        loop.finish()
    (scratch / f"{program.name}.ready").touch()
    input()

    loop = loop or program.build(scratch)
    # A tracer that has run once slows the process for good, so it comes last.
    now = untraced_ms(program, loop, loop.step)
    after = {cause: untraced_ms(program, loop, step) for cause, step in loop.without.items()}
    tracer = {"pytorch": trace_with_pytorch, "jax": trace_with_jax, "nsys": trace_with_nsys}
    raw = tracer[program.tracer](program, loop, scratch)
    path = folder / f"{program.name}.{'sqlite' if program.tracer == 'nsys' else 'json'}.gz"
    (anonymize_export if program.tracer == "nsys" else anonymize_json)(raw, path)
    row = {"limit": program.limit, "words": program.words, "untraced_ms": now, "without_ms": after}
    (scratch / f"{program.name}.times").write_text(json.dumps({path.name: row}))
    (scratch / f"{program.name}.done").touch()
    sys.stdin.read()  # Ending a CUDA context now would disturb the next recording.


def start(name: str, scratch: Path, folder: Path) -> subprocess.Popen[bytes]:
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with (scratch / f"{name}.log").open("w") as log:
        return subprocess.Popen(
            [sys.executable, __file__, "--record", name, str(scratch), str(folder)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            bufsize=0,
            env=os.environ | threads | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
            start_new_session=True,
        )


def wait_for(path: Path, child: subprocess.Popen[bytes], deadline: float) -> bool:
    while not path.exists() and child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.02)
    return path.exists()


def kill(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)  # With it go a loader's workers, and nsys.


def record_all(folder: Path, names: list[str], scratch: Path) -> int:
    began = time.monotonic()
    children = {name: start(name, scratch, folder) for name in names}
    (scratch / "programs.cu").write_text(CUDA_SOURCE)
    nvcc = "nvcc -arch=native -shared -Xcompiler -fPIC programs.cu -o programs.so -ldl"
    subprocess.run(f"timeout {START_SECONDS} {nvcc}", shell=True, cwd=scratch)
    for name, child in children.items():
        wait_for(scratch / f"{name}.ready", child, began + START_SECONDS)

    path, failures = folder / "times.json", 0
    times = json.loads(path.read_text()) if path.exists() else {}
    for name, child in children.items():
        deadline = min(time.monotonic() + TURN_SECONDS, began + ALL_SECONDS)
        if child.stdin and time.monotonic() < deadline:
            with suppress(BrokenPipeError):
                child.stdin.write(b"\n")
        if wait_for(scratch / f"{name}.done", child, deadline):
            ((file, row),) = json.loads((scratch / f"{name}.times").read_text()).items()
            times[file] = row
            path.write_text(json.dumps(times, indent=2, sort_keys=True) + "\n")
            size = (folder / file).stat().st_size / 1000
            outcome = f"{size:.0f} KB; {row['untraced_ms']} ms; without: {row['without_ms']}"
        else:
            failures += 1
            outcome = "FAILED: out of time\n" if child.poll() is None else "FAILED\n"
            outcome += (scratch / f"{name}.log").read_text(errors="replace")[-500:]
            kill(child)
        print(f"{time.monotonic() - began:4.1f} s  {name}: {outcome}", flush=True)
    for child in children.values():
        kill(child)
    return failures


def main(arguments: list[str]) -> None:
    match arguments:
        case ["--record", name, scratch, folder]:
            record(PROGRAMS[name], Path(scratch), Path(folder))
        case ["--under-nsys", name, scratch]:
            play_under_nsys(PROGRAMS[name], Path(scratch))
        case [folder, *names] if not folder.startswith("-") and set(names) <= PROGRAMS.keys():
            Path(folder).mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                failures = record_all(Path(folder), names or [*PROGRAMS], Path(scratch))
            sys.exit(failures > 0)
        case _:
            sys.exit(f"{__doc__}\nThe names are {', '.join(PROGRAMS)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
