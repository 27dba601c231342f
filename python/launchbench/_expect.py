"""Limits on a block's launches, waits and allocations, for tests."""

import linecache
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from launchbench._place import Stream, check_place, whole_number
from launchbench._tally import Entry, tallying
from launchbench._waits import waits_by_line

_MOST_LINES = 10


@dataclass
class Counted:
    """What a block asked of the driver. It is filled in when the block ends."""

    launches: int = 0  # Of kernels and graphs.
    copies: int = 0
    waits: int = 0
    allocations: int = 0


def expect(
    launches: int | None = None,
    waits: int | None = None,
    allocations: int | None = None,
    allow: Iterable[str] = (),
) -> AbstractContextManager[Counted]:
    """Raises AssertionError, naming the lines, if the with-block passes one of these limits.

    A wait or an allocation is not counted if a text in `allow` occurs in the file or function name
    of any of its frames. Run the code once beforehand: a first call loads kernels and allocates.
    """
    given = {"launches": launches, "waits": waits, "allocations": allocations}
    limits = {
        name: whole_number(limit, name, "a count, 0 or more")
        for name, limit in given.items()
        if limit is not None
    }
    texts = [allow] if isinstance(allow, str) else list(allow)
    if not all(isinstance(text, str) and text for text in texts):
        raise ValueError(f"allow must hold parts of file or function names, not {texts!r}")
    return _expecting(limits, texts)


def no_waits(
    allow: Iterable[str] = (), *, stream: Stream | None = None, device: int | None = None
) -> AbstractContextManager[Counted]:
    """The same as expect(waits=0, allow=allow).

    Waits in every thread, stream and GPU count, whatever `stream` and `device`.
    """
    check_place(stream, device)
    return expect(waits=0, allow=allow)


@contextmanager
def _expecting(limits: dict[str, int], allow: Sequence[str]) -> Iterator[Counted]:
    __tracebackhide__ = True  # For pytest.
    counted = Counted()
    with tallying() as tally:
        yield counted
        entries = tally.take()
    kinds = {"launches": "launch", "copies": "copy", "waits": "wait", "allocations": "allocation"}
    complaints = []
    for name, what in kinds.items():
        excuses = allow if what in ("wait", "allocation") else ()
        found = [each for each in entries if each.what == what and not each.stack.mentions(excuses)]
        total = sum(each.count for each in found)
        setattr(counted, name, total)
        if total > limits.get(name, total):
            complaints.append(_complaint(name, total, limits[name], found))
    if complaints:
        raise AssertionError("\n".join(complaints))


def _complaint(name: str, total: int, limit: int, entries: Sequence[Entry]) -> str:
    heading = f"The block's {name} were {total}, where at most {limit} were expected:"
    if name == "waits":
        heading = heading if limit else "The host waited for the device:"
        lines = [str(each) for each in sorted(waits_by_line([entries]), key=lambda w: -w.count)]
    else:
        counts: Counter[tuple[str, int]] = Counter()
        for each in entries:
            counts[each.stack.own] += each.count
        lines = [
            f"{count} at {file}:{line}: {linecache.getline(file, line).strip()}".removesuffix(": ")
            for (file, line), count in counts.most_common()
        ]
    rest = [f"and {len(lines) - _MOST_LINES} more lines"] if len(lines) > _MOST_LINES else []
    return "\n  ".join([heading, *lines[:_MOST_LINES], *rest])
