"""Weights that read descriptions, as first written. They must keep opening, so never write them again."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from dcc_perception import Recognizer
from dcc_perception.model.consensus.score import Batch, score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.weights import load_model
from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.recognition.prior.tables import tabulate
from test.messages import UP

STORED = Path(__file__).with_name("format_3") / "model.safetensors"
CLASSES = (
    ObjectClass("jar", ("body",), ("lid",), size={"width": (0.05, 0.1)}, counts={"lid": (1, 1)}),
    ObjectClass("cover", ("lid",), proportions={"height": (0.1, 0.3)}, tipped=0.4),
)


def test_weights_read_a_description_as_they_learnt_to():
    model = load_model(STORED)
    points = torch.from_numpy(np.random.default_rng(0).random((1, 64, 3), np.float32))
    batch = Batch(points, torch.ones(1, 4), torch.full((1,), -3.0), torch.ones(1))
    tables = PriorTables.of(tabulate(CLASSES, model.architecture.part_names))
    scores = score_hypotheses(model, model(*batch), batch, tables, 2).logits[0].tolist()
    assert scores == pytest.approx([-2.3063, -4.0593, -4.9672], abs=1e-3)


def test_their_export_gives_the_answers_of_the_weights_alone_or_is_passed_over(tmp_path, mug):
    (prior := tmp_path / "prior.yaml").write_text("classes: {jar: {parts: [body]}, cover: {parts: [lid]}}")
    exported, alone = (
        Recognizer(weights, prior, "cpu").recognize(mug, UP)
        for weights in (STORED, shutil.copy(STORED, tmp_path))
    )
    assert exported.scores == pytest.approx(alone.scores, rel=1e-3)
    assert exported.whole_box.size == pytest.approx(alone.whole_box.size, rel=1e-3)
