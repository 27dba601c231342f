"""A result file, as the rest of the package sees it. All of its text is printable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from launchplot.results.watched import Watched
from launchplot.text import printable

INCONCLUSIVE = "inconclusive"

BETTER = "better"
WORSE = "worse"
SAME = "same"
TOO_NOISY = "too noisy to tell"
RATIO_VERDICTS = (BETTER, WORSE, SAME, TOO_NOISY)

AxisValue = float | str
Figures = Mapping[str, float | str | bool | None]


@dataclass(frozen=True, slots=True)
class Metric:
    unit: str
    value: float
    low: float
    high: float
    side: str = "both"  # host, device or both
    better: str = "neither"  # lower, higher or neither
    interval: str = ""  # What low and high are, where the file says: 95% or range.
    at_least: bool = False
    unstable: bool = False
    headline: bool = False
    is_mean: bool = False  # Other figures are medians.
    uncertainty: float = 0.0  # A bound on the systematic error, which low and high leave out.
    samples: float | None = None
    p90: float | None = None
    p99: float | None = None
    max: float | None = None
    quantiles: Sequence[float] = ()  # Percentiles 0 to 100, or none.
    verdict: str = ""  # One of RATIO_VERDICTS, on a comparison's ratio.
    candidates: int = 1  # The interval was widened for this many.
    disturbed: bool = False  # Its measurement was.
    per_call: bool = False  # It is a user's launches, waits or allocations, as a mean for one call.
    is_tally: bool = False  # It says how many calls were made, or how many make a cycle.

    @property
    def preferred(self) -> str:
        """As `better`. A file stores a count for one call as a ratio, which has no direction."""
        return "lower" if self.per_call else self.better

    @property
    def tails(self) -> dict[str, float]:
        """Those of p90 and p99 that rest on enough samples to be shown."""
        stored = (("p90", self.p90, 10), ("p99", self.p99, 100))
        return {
            name: value
            for name, value, fewest in stored
            if value is not None and (self.samples is None or self.samples >= fewest)
        }


@dataclass(frozen=True, slots=True)
class Verdict:
    observed: str
    question: str = ""
    evidence: str = ""
    documented: str = ""
    promised: str = ""
    control: str = ""  # The control's setup and its answer, in words.
    on_order: bool = False

    @property
    def breaks_promise(self) -> bool:
        return bool(self.promised) and self.observed not in (self.promised, INCONCLUSIVE)


@dataclass(frozen=True, slots=True)
class Measurement:
    name: str
    status: str  # ok, skipped or failed
    reason: str = ""
    notes: tuple[str, ...] = ()
    note_codes: tuple[str, ...] = ()  # One for each note, or none at all.
    metrics: Mapping[str, Metric] = field(default_factory=dict)  # Empty unless status is ok.
    verdict: Verdict | None = None  # A broken promise has failed, and keeps its verdict.
    series: Mapping[str, Sequence[float]] = field(default_factory=dict)  # In ns.
    axes: Mapping[str, AxisValue] = field(default_factory=dict)
    own: bool = False  # It is a user's, and not from launchbench's catalogue.
    operation: str = ""  # The user's name for the operation that it measures.
    disturbed: tuple[str, ...] = ()  # What touched it: neighbour, paused or clocks.
    mechanism: str = ""  # For one of the ways to run small kernels: its name in words,
    needs: str = ""  # and what a program needs in order to use it.
    implied: Mapping[str, Metric] = field(default_factory=dict)  # Known, though not stored.

    @property
    def figures(self) -> Mapping[str, Metric]:
        """The metrics, stored and implied. Runs are pooled and compared on these."""
        return {**self.metrics, **self.implied} if self.implied else self.metrics

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]


@dataclass(frozen=True, slots=True)
class Family:
    name: str
    title: str
    description: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    figures: Figures
    measurement: str = ""
    text: str = ""  # The writer's sentences for it.
    share: str = ""  # "6 of 7 runs", where pooled runs did not all find this.

    def number(self, key: str) -> float | None:
        value = self.figures.get(key)
        return value if isinstance(value, float) else None


@dataclass(frozen=True, slots=True)
class RunWarning:
    code: str  # Empty where there is only the sentence.
    sentence: str
    figures: Figures = field(default_factory=dict)

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True, slots=True)
class Gpu:
    name: str
    compute_capability: str = ""
    generation: str = ""


@dataclass(frozen=True, slots=True)
class Fact:
    """One line of the machine's description."""

    label: str
    value: str
    part: str  # gpu, host (the driver too), build or run


@dataclass(frozen=True, slots=True)
class Run:
    path: Path
    gpu: Gpu
    measurements: Mapping[str, Measurement]
    host_name: str = ""
    complete: bool = True
    stopped_by: str = ""
    profiled: bool = False
    facts: tuple[Fact, ...] = ()
    warnings: tuple[RunWarning, ...] = ()  # Every reason to distrust the figures.
    families: tuple[Family, ...] = ()
    findings: tuple[Finding, ...] = ()
    watched: tuple[Watched, ...] = ()

    @property
    def source(self) -> str:
        return printable(str(self.path))

    def catalogue_row(self, name: str) -> Measurement | None:
        """Never a user's row, whatever that is called. Those are in `measurements`."""
        row = self.measurements.get(name)
        return row if row and not row.own else None

    def metric(self, name: str, key: str) -> Metric | None:
        """None unless that measurement of the catalogue succeeded and has that metric."""
        row = self.catalogue_row(name)
        return row.metrics.get(key) if row else None

    def trusted(self, name: str, key: str) -> Metric | None:
        """As `metric`, but None if it was disturbed. Conclusions are drawn only from these."""
        metric = self.metric(name, key)
        return metric if metric and not metric.disturbed else None

    def finding(self, code: str, measurement: str = "") -> Finding | None:
        wanted = (code, measurement)
        return next((f for f in self.findings if (f.code, f.measurement) == wanted), None)
