import numpy as np
import pytest
import torch

from dcc_perception import DccError
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.model.weights import read_provenance
from training.calibrate import calibrate, named_as_seen
from training.loop import Machine
from training.recipe import SEEN, Recipe
from training.shapes.shape import PARTS
from training.train import new_model


def test_it_changes_the_score_and_leaves_the_network_alone(recognizer, tmp_path):
    before, start, out = (
        load_model(recognizer.model_path),
        tmp_path / "a.safetensors",
        tmp_path / "b.safetensors",
    )
    save_model(before, start, {"classes": SEEN})
    calibrate(start, out, clouds=24, steps=2, machine=Machine("cpu", 1, workers=1), cache=tmp_path)
    after = load_model(out).state_dict()
    changed = {
        name.split(".")[0] for name, own in before.state_dict().items() if not torch.equal(own, after[name])
    }
    assert changed == {"beliefs", "resemblance", "score_weights", "unknown_score"}
    assert read_provenance(out)["calibration"]["clouds"] == 24


def test_a_model_that_takes_descriptions_at_their_word_learns_to_read_them(tmp_path):
    start, out = tmp_path / "a.safetensors", tmp_path / "b.safetensors"
    before = new_model(Recipe(), PARTS)
    save_model(before, start, {"classes": SEEN})
    calibrate(start, out, clouds=24, steps=2, machine=Machine("cpu", 1, workers=1), cache=tmp_path)
    after = load_model(out)
    assert after.architecture.reading_width and not before.architecture.reading_width
    assert torch.equal(after.part_head.weight, before.part_head.weight)


def test_a_model_of_other_parts_is_refused(recognizer, tmp_path):
    save_model(load_model(recognizer.model_path).with_parts(["nozzle"]), tmp_path / "a.safetensors", {})
    with pytest.raises(DccError, match="the generator lacks"):
        calibrate(tmp_path / "a.safetensors", tmp_path / "b.safetensors")


def test_only_a_mug_that_hides_its_handle_becomes_a_cup():
    labels = np.repeat(
        [[PARTS.index(part)] * 20 for part in ("container", "handle", "container")], 100, axis=0
    )
    names = named_as_seen({"name": np.repeat(["mug", "mug", "pot"], 100), "labels": labels})["name"]
    assert 80 < (names[:100] == "cup").sum() < 100
    assert names[100:].tolist() == ["mug"] * 100 + ["pot"] * 100
