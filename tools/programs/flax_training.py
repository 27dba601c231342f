"""Trains a network with flax and optax, and logs each loss."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import numpy
import optax

import running

jax.config.update("jax_default_matmul_precision", "highest")
model = nn.Sequential([each for _ in range(3) for each in (nn.Dense(2048), nn.gelu)])
optimiser = optax.sgd(1e-3, momentum=0.9)
# Zeros draw little power, so the clock stays steady.
inputs = jax.device_put(numpy.zeros((2048, 2048), "float32"))
first_weights = jax.jit(model.init)(jax.random.key(0), inputs)


def train(weights: Any, momenta: Any, batch: Any) -> tuple[Any, Any, Any]:
    loss, gradients = jax.value_and_grad(lambda w: (model.apply(w, batch) ** 2).mean())(weights)
    updates, momenta = optimiser.update(gradients, momenta)
    return optax.apply_updates(weights, updates), momenta, loss


compiled_train = jax.jit(train)


def make_loop(change: str) -> running.Loop:
    weights, momenta = first_weights, optimiser.init(first_weights)

    def loop(steps: int, after_step: Callable[[], object]) -> None:
        nonlocal weights, momenta
        losses = []
        for _ in range(steps):
            running.work_on_the_host()
            weights, momenta, loss = compiled_train(weights, momenta, inputs)
            losses.append(loss if change == "log-later" else float(loss))
            after_step()

    return loop


if __name__ == "__main__":
    running.main(make_loop, ["log-later"], lambda: jax.block_until_ready(jax.live_arrays()))
