from pathlib import Path

import pytest
import torch

from dcc_perception.errors import DccError
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.model.weights import read_provenance
from training.average import average

STORED = Path(__file__).parents[1] / "stored"
FIRST = STORED / "format_2" / "model.safetensors"


def test_the_mean_lies_half_way_and_lists_every_class_that_was_seen(tmp_path):
    later = load_model(FIRST)
    later.part_head.weight += 1
    save_model(later, tmp_path / "later", {"classes": ["tin"]})
    average([FIRST, tmp_path / "later"], tmp_path / "mean")
    assert torch.allclose(load_model(tmp_path / "mean").part_head.weight, later.part_head.weight - 0.5)
    assert read_provenance(tmp_path / "mean")["classes"] == ["jar", "tin"]


def test_other_architectures_are_refused(tmp_path):
    with pytest.raises(DccError, match="one architecture"):
        average([FIRST, STORED / "format_1" / "pointnet.safetensors"], tmp_path / "mean")
