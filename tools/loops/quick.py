"""How long measuring takes, a kernel of known length, and verdicts on like functions."""

from collections import Counter
from collections.abc import Iterator

import torch
from transformers import LlamaConfig, LlamaForCausalLM

import launchbench
from cases import Options, Score, by_name
from loops.scoring import loop_ns, near, score_pace, timed
from workloads import Work, small_kernels, spin

config = LlamaConfig(
    vocab_size=8192,
    hidden_size=512,
    intermediate_size=1024,
    num_hidden_layers=4,
    num_attention_heads=8,
)
model = LlamaForCausalLM(config).cuda().eval()
prompt = torch.randint(3, 8192, (1, 16), device="cuda")


def generating(tokens: int) -> Work:
    mask, lengths = torch.ones_like(prompt), {"min_new_tokens": tokens, "max_new_tokens": tokens}
    return lambda: model.generate(prompt, attention_mask=mask, pad_token_id=0, **lengths)


generating(8)()
spin(0)()


def kernel_of_10_us(options: Options) -> Iterator[Score]:
    kernel = spin(10)
    _, first = timed(options, lambda: launchbench.measure(kernel))
    measured, seconds = timed(options, lambda: launchbench.measure(kernel))
    net = measured.events_net.value if measured.events_net else float("nan")
    yield near(10_000, net, "events_net", tolerance=0.01)
    yield Score("at most 0.2 s", f"{seconds:.2f} s; {first:.2f} at first", seconds <= 0.2, "time")
    yield near(loop_ns(kernel, 5000), measured.pace.value, "pace")


def budget_of_1_s(options: Options) -> Iterator[Score]:
    generate = generating(max(2, round(8 * 1e8 / loop_ns(generating(8), 2))))
    generate()
    measured, seconds = timed(options, lambda: launchbench.measure(generate, budget=1))
    yield Score("under 2 s", f"{seconds:.2f} s, {measured.calls} calls", seconds < 2, "measure")
    yield score_pace(options, generating(4), "pace of generate")
    compared, seconds = timed(options, lambda: launchbench.compare(generate, generate, budget=1))
    yield Score("about 1 s", f"{seconds:.2f} s; {compared.pace}", None, "compare")


def identical(options: Options) -> Iterator[Score]:
    pairs = {
        "host-bound": (small_kernels(5), small_kernels(5)),
        "device-bound": (spin(30), spin(30)),
    }
    verdicts: Counter[tuple[str, str]] = Counter()
    for trial in range(options.trials):
        kind = list(pairs)[trial % len(pairs)]
        verdicts[kind, launchbench.compare(*pairs[kind], budget=0.08).pace.verdict] += 1
    changes = sum(n for (_, verdict), n in verdicts.items() if verdict in ("better", "worse"))
    details = ", ".join(f"{kind} {verdict} {n}" for (kind, verdict), n in sorted(verdicts.items()))
    answer = f"{changes} of {options.trials} ({details})"
    yield Score("a change in at most 5%", answer, changes <= 0.05 * options.trials)


def small_changes(options: Options) -> Iterator[Score]:
    trials = max(1, options.trials // 20)
    changes = {
        "3% more on the host": (spin(0, python_us=100), spin(0, python_us=103.3), "pace"),
        "0.3% more on the device": (spin(50), spin(50.155), "device"),
    }
    for change, (old, new, figure) in changes.items():
        ratios = [getattr(launchbench.compare(old, new, budget=0.2), figure) for _ in range(trials)]
        found = sum(ratio.verdict == "worse" for ratio in ratios)
        yield Score(change, f"{figure} is worse in {found} of {trials}, with 0.2 s each", None)


CASES = by_name(kernel_of_10_us, budget_of_1_s, identical, small_changes)
