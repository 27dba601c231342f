"""Puts the recorder between this process and the driver."""

import functools
import gc
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from launchbench import _jax, _native


@contextmanager
def all_calls_visible() -> Iterator[None]:
    _attach()
    with _jax.waits_announced():
        yield


@functools.cache
def _attach() -> None:
    if not _native.attach():
        warnings.warn(
            f"launchbench can't read the stacks of this Python ({sys.version.split()[0]}), so it "
            "names native functions in place of lines.",
            RuntimeWarning,
            stacklevel=1,
        )
    _rebind_ctypes()


def _rebind_ctypes() -> None:
    """The recorder replaces the pointers in libraries' own data. ctypes keeps its on the heap."""
    ctypes: Any = sys.modules.get("ctypes")
    if ctypes is None:
        return
    base = ctypes._CFuncPtr
    kinds = base.__subclasses__()
    for each in gc.get_referrers(*kinds) if kinds else ():
        if type(each) in kinds:
            pointer = ctypes.c_void_p.from_address(ctypes.addressof(each))
            if pointer.value and (wrapper := _native.wrapper_of(pointer.value)) != pointer.value:
                pointer.value = wrapper
