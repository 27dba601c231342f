"""An ordinary training script, which knows nothing of launchbench. docs/guide.md watches it."""

import argparse

import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--log-every", type=int, default=1, metavar="STEPS")
log_every = parser.parse_args().log_every

layers = [nn.Linear(1024, 4096), nn.ReLU(), nn.Linear(4096, 4096), nn.ReLU()]
model = nn.Sequential(*layers, nn.Linear(4096, 4096), nn.ReLU(), nn.Linear(4096, 10)).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
losses = []

for step in range(1, 201):
    batch = torch.randn(2048, 1024, pin_memory=True)  # In place of loading and augmenting.
    inputs = batch.cuda(non_blocking=True)
    labels = inputs[:, :10].argmax(1)
    loss = nn.functional.cross_entropy(model(inputs), labels)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    if step % log_every == 0:
        losses.append(loss.item())

print(f"The loss fell to {losses[-1]:.2f}.")
