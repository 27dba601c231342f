"""Results as a file that launchplot reads."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from launchbench import _native
from launchbench._record import Json, Record, document_of
from launchbench._results import Comparison, Measurement, Result, Sweep
from launchbench._watching import Watched

Results: TypeAlias = (
    "Measurement | Comparison | Watched | Iterable[Results] | Mapping[str, Results]"
)


def save(results: Results, path: str | os.PathLike[str], *, anonymize: bool = False) -> None:
    """Writes what measure(), compare(), sweep() and watch() gave as one result file.

    An earlier file is replaced in one step. `anonymize` leaves out the host's name, the GPU's UUID
    and paths.
    """
    records = list(_records(results))
    if not records:
        raise ValueError("there are no results to save")
    name, count = Counter(record.name for record in records).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} results are called {name!r}. Give each its own name=")
    write(document_of(records, anonymize=anonymize), path)


def write(document: Json, path: str | os.PathLike[str]) -> None:
    _native.write(os.fsencode(path), json.dumps(document))


def _records(results: object) -> Iterator[Record]:
    if isinstance(results, Result):
        yield results._record
    elif isinstance(results, Watched):
        yield results._record()
    elif isinstance(results, Iterable) and not isinstance(results, str | bytes):
        for each in results.values() if isinstance(results, Mapping) else results:
            yield from _records(each)
        if isinstance(results, Sweep):
            yield from results.failed_rows
    else:
        raise TypeError(
            f"save() takes what measure(), compare(), sweep() and watch() give, and then a path; "
            f"it was given a {type(results).__name__}"
        )
