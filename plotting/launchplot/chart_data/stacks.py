"""A watched run's stacks, merged into the tree of a flame graph or folded into lines of text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from launchplot.results.watched import Place, Stack

_LEAST_SHARE = 0.001  # A narrower box is a pixel wide.
_DEEPEST = 150  # Browsers and Python limit nesting.
_NO_STACK = Place("", 0, "no stack")


@dataclass
class Box:
    place: Place
    amount: float = 0
    callees: dict[Place, "Box"] = field(default_factory=dict)


def flame_tree(stacks: Sequence[Stack], weight: str) -> Box:
    """Each box's callees are in order, the largest first."""
    root = Box(Place("", 0, "all"))
    for stack in stacks:
        box, amount = root, stack.figures[weight]
        box.amount += amount
        for place in stack.frames[:_DEEPEST] or [_NO_STACK]:
            box = box.callees.setdefault(place, Box(place))
            box.amount += amount
    _prune(root, _LEAST_SHARE * root.amount)
    return root


def _prune(box: Box, least: float) -> None:
    kept = sorted((c for c in box.callees.values() if c.amount > least), key=lambda c: -c.amount)
    box.callees = {callee.place: callee for callee in kept}
    for callee in kept:
        _prune(callee, least)


def folded(stacks: Sequence[Stack], weight: str, root: str = "") -> Iterator[str]:
    """As flamegraph.pl and speedscope read them: frames between semicolons, a space, a number."""
    amounts: Counter[str] = Counter()
    for stack in stacks:
        names = [root] * bool(root) + [_name(place) for place in stack.frames or [_NO_STACK]]
        amounts[";".join(name.replace(";", ",") for name in names)] += round(stack.figures[weight])
    return (f"{frames} {amount}" for frames, amount in amounts.items() if amount)


def _name(place: Place) -> str:
    """It ends in a bracket, since a number there would be read as a second weight."""
    return f"{place.function or 'unknown'} ({place.location or 'no file'})"
