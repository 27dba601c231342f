"""Takes a machine's depth and launch cost from a launchbench result."""

from dataclasses import dataclass
from pathlib import Path

from launchplot.errors import InputError
from launchplot.results import load_run

MAX_DEPTH = 2**31


@dataclass(frozen=True)
class Baseline:
    """What launchbench measured on the traced machine."""

    file: str
    gpu: str
    depth: int | None
    depth_at_least: bool
    call_ns: float | None

    @property
    def limit(self) -> int | None:
        """The most that can be outstanding: the depth, and the operation that is running."""
        return None if self.depth is None or self.depth_at_least else self.depth + 1


def load_baseline(path: Path) -> tuple[Baseline, list[str]]:
    """The figures, and the file's own warnings."""
    run = load_run(path)
    depth, call = run.metric("depth/kernel", "depth"), run.metric("latency/kernel", "call")
    if depth is not None and not 1 <= depth.value < MAX_DEPTH:
        depth = None  # Launches were serialised, so this is no queue's limit.
    if call is not None and call.value <= 0:
        call = None
    if depth is None and call is None:
        raise InputError(
            f"{run.path}: has neither a depth (depth/kernel) nor a launch cost (latency/kernel); "
            "`launchbench --quick` measures both"
        )
    baseline = Baseline(
        file=run.source,
        gpu=run.gpu.name,
        depth=round(depth.value) if depth else None,
        depth_at_least=bool(depth and depth.at_least),
        call_ns=call.value if call else None,
    )
    return baseline, [f"{run.source}: {warning}" for warning in run.warnings]
