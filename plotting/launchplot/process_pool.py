"""Runs jobs on a few cores, in processes that never outlive the command."""

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from launchplot.errors import InputError

MOST_WORKERS = 4

_Result = TypeVar("_Result")
_job: Callable[[int], Any]  # Set in each worker. A fork hands it over, so it need not be pickled.


@contextmanager
def in_parallel(
    job: Callable[[int], _Result], count: int, doing: str, most_workers: int = MOST_WORKERS
) -> Iterator[Iterator[_Result]]:
    """Gives job(0), job(1) and so on. `doing` says what a worker does, in case one dies."""
    cpus = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    workers = min(most_workers, cpus, count)
    if workers <= 1:
        yield map(job, range(count))
        return
    context = multiprocessing.get_context("fork")
    # The workers exit when this pipe closes, which it does however this process ends.
    reader, writer = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(prefix="launchplot-") as folder, reader, writer:
        try:
            pool = ProcessPoolExecutor(workers, context, _start, (job, folder, reader, writer))
        except (OSError, NotImplementedError):  # Some containers have no semaphores.
            pool = None
        if pool is None:
            yield map(job, range(count))
            return
        try:
            futures = [pool.submit(_run, index) for index in range(count)]
            yield (futures.pop(0).result() for _ in range(count))
        except BrokenProcessPool:
            raise InputError(
                f"a process that was {doing} died, perhaps for want of memory; "
                "under `taskset -c 0`, one process does all the work"
            ) from None
        finally:
            writer.close()
            pool.shutdown()


def _start(job: Callable[[int], Any], folder: str, reader: Connection, writer: Connection) -> None:
    global _job
    _job, tempfile.tempdir = job, folder
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too.
    writer.close()
    threading.Thread(target=_exit_when_closed, args=(reader, folder), daemon=True).start()


def _exit_when_closed(reader: Connection, folder: str) -> None:
    wait([reader])
    shutil.rmtree(folder, ignore_errors=True)  # A parent that was killed cannot.
    os._exit(0)


def _run(index: int) -> Any:
    return _job(index)
