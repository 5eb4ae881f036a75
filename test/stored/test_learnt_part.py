"""A model that `dcc learn-part` wrote in release 0.2.0. It must keep opening, so never write it again."""

from pathlib import Path

import numpy as np
import pytest
import torch

from dcc_perception import Recognizer
from dcc_perception.model.networks.weights import load_model
from test.messages import UP

STORED = Path(__file__).with_name("learnt_part")


def test_the_learnt_part_is_as_likely_as_it_was_and_takes_nothing_from_the_others():
    model = load_model(STORED / "spout.safetensors")
    points = torch.from_numpy(np.random.default_rng(0).random((1, 64, 3), np.float32))
    logits = model(points, torch.zeros(1, 4), torch.zeros(1), torch.ones(1)).part_logits[0, 0]
    chances = model.probabilities(logits).tolist()
    assert chances == pytest.approx([0.3129, 0.4598, 0.2273, 0.3265], abs=1e-3)


def test_a_prior_may_still_name_the_learnt_part(mug):
    recognizer = Recognizer(STORED / "spout.safetensors", STORED / "teapot.yaml", "cpu", min_confidence=0)
    assert recognizer.part_names == ("background", "body", "lid", "spout")
    assert set(recognizer.recognize(mug, UP).scores) == {"jar", "teapot"}
