"""Checks the recorder's stacks against Python's own. It needs only a bare interpreter."""

import asyncio
import random
import sys
import threading
import traceback

import mockcuda as cuda

import launchbench

expected = []


def wait():
    return expected.append(traceback.extract_stack()), cuda.driver.cuCtxSynchronize()


def places(stack):
    """Up to the function under test."""
    frames = [(frame.filename, frame.lineno, frame.name) for frame in stack]
    return [each for each in frames if "/launchbench/_" not in each[0]]


def check(function, calls=1):
    (found,) = launchbench.find_waits(function, calls=calls)
    assert places(found.stack) == places(expected[-1]), (found.stack, expected[-1])
    assert found.waiting_calls == calls


class Thing:
    def __init__(self, waits=False):
        if waits:
            wait()

    @property
    def value(self):
        return wait()

    def __getitem__(self, index):
        return wait()


def generator():
    yield wait()


async def coroutine():
    await asyncio.sleep(0)
    wait()


def recursive(depth):
    return recursive(depth - 1) if depth else wait()


def handler():
    try:
        raise KeyError
    except KeyError:
        wait()


def in_a_thread():
    thread = threading.Thread(target=lambda: (cuda.use(), wait()))
    thread.start()
    thread.join()


def random_function(choose):
    """Lines far apart, long ones and loops give every form of entry in the table of lines."""
    fillers = ["", "x = 1", "x = [i for i in ()]", "x = (" + " " * 200 + "1)", "x = (1,\n\n len)"]
    fillers += ["x = " + "+".join(["len('')"] * 90), "\n" * 300, "for x in (): pass"]
    lines = choose.choices(fillers, k=choose.randrange(12))
    call = choose.choice(["wait()", "len(\n\n(wait(),\n))", "for _ in [1]: wait()"])
    lines.insert(choose.randint(0, len(lines)), call)
    name = choose.choice(["f", "é", "関数", "𐐷"])
    file = choose.choice(["a", "/é/b.py", "/関/c.py", "/😀/d.py", "/not utf-8/\udcff.py"])
    names = {"wait": wait}
    exec(compile("\n    ".join([f"def {name}():", *lines]), file, "exec"), names)
    return names[name]


cuda.start()
# Python specialises calls once they are warm.
for function in (
    lambda: Thing(True),
    lambda: Thing().value,
    lambda: Thing()[0],
    lambda: list(generator()),
    lambda: [each for each in generator()],  # noqa: C416
    lambda: sorted([1], key=lambda _: wait()),
    lambda: asyncio.run(coroutine()),
    lambda: recursive(50),
    handler,
    in_a_thread,
):
    for _ in range(20):
        function()
    check(function, calls=3)
choose = random.Random(1)
for _ in range(60):
    check(random_function(choose))
print(f"checked {sys.version_info.minor}")
