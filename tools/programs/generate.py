"""Generates 8 tokens for each prompt, with a small Llama."""

from collections.abc import Callable

import torch
from transformers import LlamaConfig, LlamaForCausalLM

import running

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
        for _ in range(steps):
            model.generate(
                prompt, attention_mask=mask, pad_token_id=0, min_new_tokens=8, max_new_tokens=8
            )
            after_step()

    return loop


if __name__ == "__main__":
    running.main(make_loop, [], torch.cuda.synchronize)
