"""Fits the tiny networks that `dcc_perception.model.perceptron` runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn

from dcc_perception.arrays import Floats
from dcc_perception.files import whole_or_nothing

_BATCH, _EPOCHS = 256, 14


def fit_perceptron(features: Floats, chances: Floats, hidden: Sequence[int], noise: float, out: Path) -> None:
    """`noise` is added to the features, in their standard deviations, so that it leans on no fine detail."""
    torch.manual_seed(0)
    sizes = (features.shape[1], *hidden, 1)
    layers = [nn.Linear(*pair) for pair in zip(sizes, sizes[1:], strict=False)]
    network = nn.Sequential(*(step for layer in layers for step in (layer, nn.ReLU())))[:-1]
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.1
    inputs, targets = torch.from_numpy((features - mean) / spread), torch.from_numpy(chances)
    batches = [rows for _ in range(_EPOCHS) for rows in torch.randperm(len(chances)).split(_BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=len(batches))
    for rows in batches:
        noisy = inputs[rows] + noise * torch.randn_like(inputs[rows])
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network(noisy)[:, 0], targets[rows]).backward()
        optimiser.step()
        schedule.step()
    tensors: dict[str, Floats] = {}
    for number, layer in enumerate(layers):
        weight, bias = layer.weight.detach().numpy().T, layer.bias.detach().numpy()
        if number == 0:
            weight, bias = weight / spread[:, None], bias - mean / spread @ weight
        tensors |= {f"weight{number}": np.ascontiguousarray(weight), f"bias{number}": bias}
    with whole_or_nothing(out) as draft:
        save_file(tensors, draft)
