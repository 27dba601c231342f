"""Trains a small Llama with transformers' Trainer, in mixed precision."""

import tempfile
from collections.abc import Callable
from typing import Any

import torch
from transformers import (
    LlamaConfig,
    LlamaForCausalLM,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

import running

config = LlamaConfig(
    vocab_size=2048,
    hidden_size=256,
    intermediate_size=512,
    num_hidden_layers=4,
    num_attention_heads=4,
)
torch.manual_seed(0)
model = LlamaForCausalLM(config).cuda()
rows = [{"input_ids": row, "labels": row} for row in torch.randint(3, 2048, (4096, 128))]
folder = tempfile.TemporaryDirectory()


class AfterStep(TrainerCallback):  # type: ignore[misc]
    def __init__(self, function: Callable[[], object]) -> None:
        self.function = function

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.function()


def make_loop(change: str) -> running.Loop:
    def loop(steps: int, after_step: Callable[[], object]) -> None:
        arguments = TrainingArguments(
            folder.name,
            max_steps=steps,
            fp16=True,
            optim="adamw_torch",
            logging_nan_inf_filter=change != "no-nan-filter",
            logging_strategy="no",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = Trainer(model, arguments, train_dataset=rows, callbacks=[AfterStep(after_step)])
        trainer.remove_callback(PrinterCallback)
        trainer.train()
        trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)

    return loop


if __name__ == "__main__":
    running.main(make_loop, ["no-nan-filter"], torch.cuda.synchronize)
