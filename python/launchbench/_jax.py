"""JAX waits for a host function and not in the driver, so the recorder is told when it does."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from launchbench import _native
from launchbench._errors import MeasurementError

# Every wait for an array goes through one of these: its owner, its name, and what to call it.
_WAITS = (
    ("ArrayImpl", "block_until_ready", "block_until_ready"),
    ("ArrayImpl", "_single_device_array_to_np_array_did_copy", "a copy to NumPy"),
    ("xc", "batched_block_until_ready", "block_until_ready"),
)


def is_started() -> bool:
    return "jax._src.array" in sys.modules


@contextmanager
def waits_announced() -> Iterator[None]:
    """Does nothing unless JAX has been imported."""
    with ExitStack() as undo:
        for owner_name, name, call in _WAITS if is_started() else ():
            owner = getattr(sys.modules["jax._src.array"], owner_name, None)
            original = getattr(owner, name, None)
            if original is None:
                raise MeasurementError(
                    "the check could not be made: this version of JAX has no "
                    f"{owner_name}.{name}, so its waits can't be seen"
                )
            if not hasattr(original, "is_announced"):
                undo.callback(setattr, owner, name, original)
                setattr(owner, name, _announcing(original, call))
        yield


def _announcing(original: Callable[..., Any], call: str) -> Callable[..., Any]:
    def wait(subject: Any) -> Any:
        arrays = subject if isinstance(subject, list | tuple) else [subject]
        if all(_is_on_the_host(each) for each in arrays):
            return original(subject)
        return _native.call_as_a_wait(call, original, (subject,))

    wait.is_announced = True  # type: ignore[attr-defined]
    return wait


def _is_on_the_host(array: Any) -> bool:
    return bool(next(iter(array.sharding.device_set)).platform == "cpu")
