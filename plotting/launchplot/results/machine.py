"""The machine that a result file describes, and how the machines of several runs differ."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from launchplot.results.fields import Fields
from launchplot.results.model import Fact, Run
from launchplot.text import printable, some_of
from launchplot.units import format_count, format_value

# Label, part, the key under context.launchbench, and a number's unit, "verbatim" or null's word.
# "if so" hides a "no", so that a file from before the key existed does not seem to differ.
_FACTS = (
    ("GPU", "gpu", "gpu.name", ""),
    ("Generation", "gpu", "gpu.generation", ""),
    ("Compute capability", "gpu", "gpu.compute_capability", ""),
    ("Multiprocessors", "gpu", "gpu.multiprocessors", ""),
    ("GPU memory", "gpu", "gpu.memory_bytes", "bytes"),
    ("Watchdog", "gpu", "gpu.watchdog", ""),
    ("Compute mode", "gpu", "gpu.compute_mode", ""),
    ("MIG slice", "gpu", "gpu.mig", "if so"),
    ("Jetson", "gpu", "gpu.jetson", "if so"),
    ("MPS", "host", "gpu.mps", "if so"),
    ("Confidential computing", "host", "cuda.confidential_computing", "if so"),
    ("Driver", "host", "cuda.driver", ""),
    ("Driver API", "host", "cuda.driver_api", ""),
    ("CUDA runtime", "host", "cuda.runtime", ""),
    ("Module loading", "host", "cuda.module_loading", ""),
    ("CPU", "host", "host.cpu", ""),
    ("Architecture", "host", "host.architecture", ""),
    ("CPUs in the mask", "host", "host.cpus", ""),
    ("On the GPU's NUMA node", "host", "host.on_gpu_numa_node", ""),
    ("CPU governor", "host", "host.governor", ""),
    ("OS kernel", "host", "host.kernel", ""),
    ("Hypervisor", "host", "host.hypervisor", "none"),
    ("WSL", "host", "host.wsl", ""),
    ("Clock source", "host", "host.clock_source", ""),
    ("launchbench", "build", "version", ""),
    ("Commit", "build", "build.commit", ""),
    ("Build type", "build", "build.type", ""),
    ("Compiler", "build", "build.compiler", ""),
    ("CUDA compiler", "build", "build.cuda_compiler", ""),
    ("GPU index", "run", "gpu.index", ""),
    ("CPU mask", "run", "host.cpu_mask", ""),
    ("Launches are asynchronous", "run", "calibration.asynchronous", ""),
    ("GPU core clock, MHz", "run", "clocks.sm_mhz", ""),
    ("GPU memory clock, MHz", "run", "clocks.memory_mhz", ""),
    ("Host clock read", "run", "calibration.clock_read_ns", "ns"),
    ("Device timer step", "run", "calibration.timer_step_ns", "ns"),
    ("Clock offset uncertainty", "run", "calibration.offset_uncertainty_ns", "ns"),
    ("Event pair around nothing", "run", "calibration.event_pair_ns", "ns"),
    ("Seed of the paired blocks", "run", "seed", "verbatim"),
    ("Duration", "run", "duration_ns", "ns"),
)


def describe_machine(context: Fields) -> tuple[Fact, ...]:
    header = context.child("launchbench")
    facts = []
    for label, part, path, hint in _FACTS:
        group, _, key = path.rpartition(".")
        facts.append(Fact(label, _words(header.child(group) if group else header, key, hint), part))
    if header.child("cuda").has("environment"):
        environment = header.child("cuda").child("environment")
        settings = [f"{printable(key)}={environment.text(key)}" for key in sorted(environment.raw)]
        facts.append(Fact("Environment", " ".join(settings) or "none", "host"))
    facts.append(Fact("Host name", context.text("host_name"), "run"))
    facts.append(Fact("Date", context.text("date"), "run"))
    facts.append(Fact("Command", " ".join(header.texts("command")), "run"))
    return tuple(fact for fact in facts if fact.value)


def _words(fields: Fields, key: str, hint: str) -> str:
    value = fields.raw.get(key, "")
    if value is None:
        return "none" if hint == "none" else ""
    if isinstance(value, bool):
        return "yes" if value else "" if hint == "if so" else "no"
    if hint == "verbatim" and isinstance(value, int):
        return str(value)
    number = fields.number(key)
    if number is None:
        return fields.text(key)
    return format_value(number, hint) if hint else format_count(number)


@dataclass(frozen=True)
class Difference:
    label: str
    part: str
    old: str
    new: str


def facts_of(runs: Sequence[Run]) -> dict[tuple[str, str], list[str]]:
    """The distinct values of each fact, by its label and part."""
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for run in runs:
        for fact in run.facts:
            values[fact.label, fact.part].add(fact.value)
    return {key: sorted(found) for key, found in values.items()}


def differences(old: Sequence[Run], new: Sequence[Run]) -> list[Difference]:
    olds, news = facts_of(old), facts_of(new)
    unknown = ["not recorded"]
    return [
        Difference(*key, some_of(olds.get(key, unknown)), some_of(news.get(key, unknown)))
        for key in olds | news
        if olds.get(key) != news.get(key) and (key[1] != "run" or key[0] == "Host name")
    ]


def host_warning(runs: Sequence[Run]) -> str:
    """Empty unless different GPUs also sit in different hosts."""
    if len({run.gpu.name for run in runs}) < 2:
        return ""
    changed = [
        label
        for (label, part), values in facts_of(runs).items()
        if len(values) > 1 and (part == "host" or label == "Host name")
    ]
    if not changed:
        return ""
    return (
        f"The host changes along with the GPU ({', '.join(changed)}). Launch cost belongs as much "
        "to the CPU, driver and hypervisor, so only device-side metrics compare the GPUs."
    )
