"""`launchbench watch`, for a part of this program."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from launchbench import _native
from launchbench._errors import NoGpuError
from launchbench._profilers import active_profiler
from launchbench._record import Json, Record, ask
from launchbench._recorder import all_calls_visible


class Watched:
    """What watch() has seen: so far inside its block, and in all after it. Print it, or save it."""

    __module__ = "launchbench"

    def __init__(self, name: str) -> None:
        self.name = name
        self._watching: object | None = None
        self._seen: Json = {"entries": []}
        self._why_empty = "No GPU work was seen."
        self._profiler = active_profiler()

    @property
    def entries(self) -> list[Json]:
        """One for each GPU that had work, as in a result file's `watched`."""
        if (watching := self._watching) is not None:
            self._seen = json.loads(_native.watched_so_far(watching))
        return list(self._seen["entries"])

    def __repr__(self) -> str:
        entries = self.entries
        summaries = [
            (f"GPU {entry['gpu']}:\n" if len(entries) > 1 else "")
            + ask(_native.watched_summary, entry)
            for entry in entries
        ]
        return "\n".join(summaries).rstrip("\n") or self._why_empty

    def _finish(self) -> None:
        watching, self._watching = self._watching, None
        self._seen = json.loads(_native.finish_watching(watching))
        if cause := self._seen.get("blind_spot"):
            warnings.warn(f"launchbench missed some calls: {cause}", RuntimeWarning, stacklevel=1)

    def _record(self) -> Record:
        if not (entries := self.entries):
            raise ValueError(f"there is nothing to save of {self.name!r}. {self._why_empty}")
        header = self._seen["header"]
        if self._profiler:
            header = header | {"profiled": True, "profiler": self._profiler}
        return Record(self.name, header, row={}, watched=entries)


@contextmanager
def watch(name: str | None = None) -> Iterator[Watched]:
    """Finds what sets the pace of the code in its block, at which line, and what each fix gains.

    It sees all of this process's threads, and no other process. The block runs even if there is no
    GPU. `name` is for the result file, and is the script's by default.
    """
    if not isinstance(name, str | None):
        raise TypeError("write `with launchbench.watch() as watched:`, and your code in the block")
    watched = Watched(name or _script_name())
    with ExitStack() as undo:
        try:
            undo.enter_context(all_calls_visible())
        except NoGpuError as error:
            watched._why_empty = f"Nothing was watched: {error}."
        else:
            watched._watching = _native.start_watching(watched.name.encode(errors="replace"))
            undo.callback(watched._finish)
        yield watched


def _script_name() -> str:
    """As the command would call it."""
    main = sys.modules.get("__main__")
    if spec := getattr(main, "__spec__", None):
        return str(spec.name).removesuffix(".__main__")
    return Path(getattr(main, "__file__", None) or "python").name
