"""`origins` must have every line that PyTorch's warning names in the same calls, as often."""

import gc
import logging
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.plugins.environments import LightningEnvironment
from transformers import (
    LlamaConfig,
    LlamaForCausalLM,
    MixtralConfig,
    MixtralModel,
    Trainer,
    TrainingArguments,
)

import launchbench
from cases import Case, Options, Score
from waits.scoring import Line, Work, brief, sync_warnings

SIZES: dict[str, Any] = {
    "vocab_size": 512,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
}
torch.manual_seed(0)
tokens = torch.randint(3, 512, (8, 16))
logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
gc.freeze()  # Both trainers collect garbage in each run, which would take most of the time.


def generate() -> Work:
    model, prompt = LlamaForCausalLM(LlamaConfig(**SIZES)).cuda().eval(), tokens[:1].cuda()
    mask, lengths = torch.ones_like(prompt), {"min_new_tokens": 4, "max_new_tokens": 4}
    return lambda: model.generate(prompt, attention_mask=mask, pad_token_id=0, **lengths)


def trainer() -> Work:
    folder = tempfile.TemporaryDirectory()
    arguments = TrainingArguments(
        folder.name,
        max_steps=2,
        per_device_train_batch_size=4,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    rows = [{"input_ids": row, "labels": row} for row in tokens]
    training = Trainer(LlamaForCausalLM(LlamaConfig(**SIZES)), arguments, train_dataset=rows)
    return lambda: (training.train(), folder)


class Regression(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.layer = torch.nn.Linear(16, 1)

    def training_step(self, batch: Any, _: int) -> Any:
        loss = self.layer(batch).square().mean()
        self.log("loss", loss, prog_bar=True, on_epoch=True)
        return loss

    def configure_optimizers(self) -> Any:
        return torch.optim.SGD(self.parameters(), lr=1e-9)


def lightning_fit() -> Work:
    model, loader = Regression(), torch.utils.data.DataLoader(tokens.float(), 4)
    return lambda: lightning.Trainer(
        accelerator="cuda",
        devices=1,
        max_epochs=1,
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        callbacks=[TQDMProgressBar()],
        plugins=[LightningEnvironment()],
    ).fit(model, loader)


def mixtral_layer() -> Work:
    config = MixtralConfig(**SIZES, experts_implementation="eager")
    model, prompt = MixtralModel(config).cuda().requires_grad_(False), tokens.cuda()
    return lambda: model(prompt)


def score(make: Callable[[], Work], options: Options) -> Iterator[Score]:
    work, calls = make(), list[Counter[Line]]()

    def step() -> None:
        with sync_warnings() as warned, redirect_stdout(StringIO()):
            work()
        calls.append(warned)

    found: Counter[Line] = Counter()
    for wait in launchbench.find_waits(step, calls=options.trials):
        for origin in wait.origins:
            found[origin.file, origin.line] += origin.count
    calls = calls[-options.trials :]
    truth = {
        line: statistics.median_high(call[line] for call in calls if line in call)
        for line in sum(calls, Counter[Line]())
    }
    wrong = {line: count for line, count in truth.items() if found[line] != count}
    more = {line: count for line, count in found.items() if line not in truth}
    answer = f"{len(truth) - len(wrong)} of them the same; besides: {brief(more)}"
    if wrong:
        answer += f"; has {brief({line: found[line] for line in wrong})} for {brief(wrong)}"
    summary = f"PyTorch warns {sum(truth.values())} times at {len(truth)} lines"
    yield Score(summary, answer, bool(truth) and not wrong)


CASES: dict[str, Case] = {
    make.__name__: partial(score, make)
    for make in (generate, trainer, lightning_fit, mixtral_layer)
}
