"""`as_graph` and `speedup_at_most`, beside the same step captured and replayed."""

from collections.abc import Iterator
from functools import partial

import torch
import torchvision

from cases import Case, Options, Score
from loops.scoring import calls_in, loop_ns, measured, near, score_pace
from workloads import Work, as_graph, decode_step, resnet_step, small_kernels


def inference(name: str, batch: int) -> Work:
    with torch.device("cuda"):
        model = torchvision.models.get_model(name).eval().requires_grad_(False)
        images = torch.randn(batch, 3, 224, 224)
    return lambda: model(images)


def recurrent(model: torch.nn.RNNBase) -> Work:
    model.cuda().requires_grad_(False)
    sequence = torch.randn(30, 8, model.input_size, device="cuda")
    return lambda: model(sequence)


def score(step: Work, options: Options) -> Iterator[Score]:
    replay = as_graph(step)
    replay_ns = loop_ns(replay, calls_in(0.1, replay))
    yield score_pace(options, step)
    result = measured(options, step, budget=0.4)
    device = f"device {result.device.value / 1000:,.1f} µs, {result.launches:g} launches"
    if result.as_graph or step not in IN_SEVERAL_STREAMS.values():
        estimate = result.as_graph.value if result.as_graph else float("nan")
        yield near(replay_ns, estimate, f"as_graph ({device})")
    # From the pace at that moment, since the host drifts.
    gain, most = result.pace.value / replay_ns, result.speedup_at_most or 0
    yield Score(f"a graph gains {gain:.2f}", f"{most:.2f}", most >= gain, "speedup_at_most")


IN_SEVERAL_STREAMS = {  # These may get no estimate.
    "lstm": recurrent(torch.nn.LSTM(1024, 1024, 2)),
    "gru": recurrent(torch.nn.GRU(512, 512, 4)),
}
STEPS = IN_SEVERAL_STREAMS | {
    "300_small_kernels": small_kernels(300),
    "decode": decode_step(),
    "resnet18_training": resnet_step(4),
    "mobilenet_v2": inference("mobilenet_v2", 1),
    "convnext_tiny": inference("convnext_tiny", 2),
    "vit_b_32": inference("vit_b_32", 1),
    "densenet121": inference("densenet121", 2),
}
for first_call in STEPS.values():  # While the other groups import.
    first_call()
CASES: dict[str, Case] = {name: partial(score, step) for name, step in STEPS.items()}
