"""Answers prompts with a small Llama. A step is one token."""

from collections.abc import Callable
from typing import Any

import torch
from transformers import LlamaConfig, LlamaForCausalLM, LogitsProcessorList

import running

MOST_TOKENS = 48  # In one answer.

config = LlamaConfig(
    vocab_size=8192,
    hidden_size=512,
    intermediate_size=1024,
    num_hidden_layers=4,
    num_attention_heads=8,
)
torch.manual_seed(0)
model = LlamaForCausalLM(config).cuda().eval()
prompt = torch.randint(3, 8192, (1, 16), device="cuda")
mask = torch.ones_like(prompt)


def make_loop(_: str) -> running.Loop:
    def loop(steps: int, after_step: Callable[[], object]) -> None:
        def on_a_token(_: Any, scores: Any) -> Any:
            after_step()
            return scores

        for done in range(0, steps, MOST_TOKENS):
            tokens = min(MOST_TOKENS, steps - done)
            model.generate(
                prompt,
                attention_mask=mask,
                pad_token_id=0,
                min_new_tokens=tokens,
                max_new_tokens=tokens,
                logits_processor=LogitsProcessorList([on_a_token]),
            )

    return loop


if __name__ == "__main__":
    running.main(make_loop, [], torch.cuda.synchronize)
