"""Files as releases 0.1.0 and 0.2.0 wrote them. They must keep opening, so never write them again."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from dcc_perception import Recognizer
from dcc_perception.inputs.bags import Bag
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.model.networks.part_model import BACKBONES
from dcc_perception.model.networks.weights import load_model
from dcc_perception.model.weights import read_provenance
from dcc_perception.recognition.prior import ObjectClass, Relation, load_prior
from training.scenes.model_file import Notes, load_scene_model

STORED = Path(__file__).with_name("format_1")
PARTS_OF_0_2_0 = load_model(STORED / "default_parts.safetensors").architecture.part_names


@pytest.mark.parametrize("backbone", BACKBONES)
def test_weights_give_the_outputs_that_they_gave(backbone):
    path = STORED / f"{backbone}.safetensors"
    model = load_model(path)
    points = torch.from_numpy(np.random.default_rng(0).random((1, 64, 3), np.float32))
    evidence = model(points, torch.zeros(1, 4), torch.zeros(1), torch.ones(1))
    outputs = [evidence.part_logits[0, 0], evidence.log_extents[0], model.judge(evidence.features[0, 0])]
    expected = json.loads((STORED / "outputs.json").read_text())[backbone]
    assert torch.cat(outputs).tolist() == pytest.approx(expected, abs=1e-3)
    assert read_provenance(path) == {"classes": ["jar"]}


def test_a_prior_keeps_every_key(recognizer):
    prior = load_prior(STORED / "prior.yaml", recognizer.part_names)
    assert "mug" in prior.names and prior.affordances["lid"] == ("open", "grasp")
    assert prior.classes[-1] == ObjectClass(
        name="kettle",
        parts=("body", "handle"),
        optional_parts=("lid",),
        rare_parts=("cable",),
        size={"width": (0.15, 0.3), "height": (0.15, 0.3), "depth": (0.1, 0.2)},
        proportions={"height": (0.7, 1.5), "depth": (0.5, 0.9)},
        counts={"handle": (1, 1)},
        relations=(Relation("lid", "above", "body"), Relation("handle", "beside", "body")),
        tipped=0.01,
        affordances={"body": ("contain",)},
    )


def test_a_scene_model_opens():
    model = load_scene_model(STORED / "scenes.safetensors", torch.device("cpu"))
    assert model.notes == Notes(["floor", "sofa"], "words.txt", beta=3.0, epsilon=0.4)


def test_every_message_of_a_result_bag_reads():
    with Bag(STORED / "results") as bag:
        messages = {record.topic: record.message for record in bag.read(bag.types)}
    assert len(messages) == 7 and all(messages.values())
    assert json.loads(messages["/dcc/labels"].data)["points"] == Cloud(messages["/dcc/parts"]).size == 730


def test_the_default_prior_of_0_2_0_runs_on_todays_model_and_no_id_has_moved(recognizer, scene):
    old = recognizer.changed(prior=STORED / "default_prior.yaml")
    assert old.prior.names == recognizer.prior.names[:26] and len(old.prior.names) == 26
    assert all(old.recognize(scene[name], (0, 0, 1)).label == name for name in ("mug", "bowl", "laptop"))
    assert recognizer.part_names[: len(PARTS_OF_0_2_0)] == PARTS_OF_0_2_0


def test_weights_of_0_2_0_run_with_no_prior_on_the_classes_that_they_had(recognizer, mug):
    old = Recognizer(STORED / "default_parts.safetensors", device="cpu")
    assert old.part_names == PARTS_OF_0_2_0 and old.prior.names == recognizer.prior.names[:26]
    assert len(old.recognize(mug, (0, 0, 1)).scores) == 26
