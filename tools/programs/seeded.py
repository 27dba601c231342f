"""Trains a small network from a seed, and prints a hash of its weights."""

import hashlib
import os

import torch
from torch import nn

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
torch.use_deterministic_algorithms(True)
torch.manual_seed(0)
layers = nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Dropout(), nn.Flatten()
model = nn.Sequential(*layers, nn.Linear(16 * 30 * 30, 10)).cuda()
optimiser = torch.optim.AdamW(model.parameters())
for _ in range(200):
    optimiser.zero_grad()
    model(torch.randn(32, 3, 32, 32, device="cuda")).square().mean().backward()
    optimiser.step()
weights = nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
print(hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16])
