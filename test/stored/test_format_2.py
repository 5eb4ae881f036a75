"""Weights as release 0.3.0 wrote them. They must keep opening, so never write them again."""

from pathlib import Path

import numpy as np
import pytest
import torch

from dcc_perception.model.networks.weights import load_model

STORED = Path(__file__).with_name("format_2") / "model.safetensors"


def test_weights_keep_their_named_score_and_their_whole_object_heads():
    model = load_model(STORED)
    points = torch.from_numpy(np.random.default_rng(0).random((1, 64, 3), np.float32))
    found = model(points, torch.zeros(1, 4), torch.zeros(1), torch.ones(1))
    outputs = (
        found.part_logits[0, 0],
        found.part_log_extents[0, 1],
        found.embedding[0, :2],
    )
    expected = [-0.0042, 0.3807, -0.3239, 0.3875, 1.0361, 1.1693, 0.185, 0.0004]
    assert torch.cat(outputs).tolist() == pytest.approx(expected, abs=1e-3)
    assert model.score_weights["size"].tolist() == [0.25, 1.5]
