import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import yaml

from dcc_perception import DccError, Recognizer
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.recognition.prior import load_prior
from test.messages import UP
from training import loop
from training.finetune import finetune
from training.recipe import DataRecipe, Recipe
from training.shapes.shape import PARTS
from training.train import new_model, train

RECIPE = Recipe(DataRecipe(clouds=8), steps=4, batch_size=4)
MACHINE = loop.Machine("cpu", threads=1, save_every=2, workers=1)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch, cache):
    # PointNet has dropout and batch statistics, which must resume too.
    recipe, broken, save = replace(RECIPE, backbone="pointnet"), tmp_path / "broken", loop.save
    whole = train(tmp_path / "whole", recipe, MACHINE, cache=cache)

    def save_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save", save_and_die)
        train(broken, recipe, MACHINE, cache=cache)
    halfway = load_model(broken / "model.safetensors")
    resumed = train(broken, recipe, MACHINE, cache=cache)
    assert all(map(torch.equal, whole.state_dict().values(), resumed.state_dict().values()))
    assert not torch.equal(halfway.part_head.weight, resumed.part_head.weight)
    assert list(broken.glob("events.*"))
    with pytest.raises(DccError, match="another recipe"):
        train(broken, replace(recipe, seed=1), MACHINE, cache=cache)


def test_two_processes_get_the_gradients_of_one(tmp_path, cache):
    train(tmp_path / "one", replace(RECIPE, steps=1), MACHINE, cache=cache)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    options = f"--steps 1 --batch-size 4 --data.clouds 8 --device cpu --threads 1 --cache {cache}"
    subprocess.run(
        [
            *torchrun,
            "--nproc-per-node=2",
            "-m",
            "training.train",
            "--out",
            tmp_path / "two",
            *options.split(),
        ],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        check=True,
        timeout=200,
    )

    def gradients(run):
        """After one step, each optimiser's running mean is a fixed multiple of the gradient."""
        saved = torch.load(tmp_path / run / "checkpoint.pt", weights_only=True)["optimisers"]
        states = [state for optimiser in saved for state in optimiser["state"].values()]
        return torch.cat([state.get("exp_avg", state.get("momentum_buffer")).flatten() for state in states])

    one, two = gradients("one"), gradients("two")
    assert one.norm() > 0.01 and (one - two).norm() < 1e-3 * one.norm()


def test_weights_of_another_backbone_are_refused_though_its_widths_are_the_same(tmp_path, cache):
    save_model(new_model(replace(RECIPE, backbone="dgcnn"), PARTS), tmp_path / "dgcnn", {})
    with pytest.raises(DccError, match="another backbone"):
        train(tmp_path, replace(RECIPE, backbone="gdanet"), MACHINE, cache=cache, start=tmp_path / "dgcnn")


def test_starting_weights_are_not_ignored_beside_a_data_set(tmp_path, mug):
    (tmp_path / "clouds/mug/a").mkdir(parents=True)
    np.save(tmp_path / "clouds/mug/a/container", mug)
    with pytest.raises(DccError, match="training.finetune"):
        train(tmp_path / "run", RECIPE, MACHINE, dataset=tmp_path / "clouds", start=tmp_path / "weights")


def test_the_papers_schedule_halves_every_fifteen_epochs_down_to_a_hundredth():
    schedule = loop.Schedule(120, 1e-3, halvings=7)
    assert [schedule.at(epoch) for epoch in (0, 14, 15, 30, 119)] == [1e-3, 1e-3, 5e-4, 2.5e-4, 1e-5]


def test_fine_tuning_adds_a_users_part_and_class(tmp_path, cache, recognizer, mug, scene):
    handle = recognizer.recognize(mug, UP).part_ids == recognizer.part_names.index("handle")
    for folder, pieces in {
        "Tea Pot/first": {"Container": mug[~handle] * 2, "nozzle_1": mug[handle] * 2},
        "bowl/a": {"container": scene["bowl"]},
    }.items():
        (tmp_path / "clouds" / folder).mkdir(parents=True)
        for part, points in pieces.items():
            np.save(tmp_path / "clouds" / folder / part, points)
    out = tmp_path / "run"
    finetune(tmp_path / "clouds", out, steps=3, batch_size=4, generated=8, machine=MACHINE, cache=cache)
    tuned = Recognizer(out / "model.safetensors", out / "prior.yaml")
    classes = {entry.name: entry for entry in tuned.prior.classes}
    assert (
        tuned.part_names == (*recognizer.part_names, "nozzle")
        and tuned.runner.network.part_head.weight[-1].any()
    )
    assert (
        classes["tea_pot"].parts == ("container", "nozzle")
        and 0.12 < classes["tea_pot"].size["width"][0] < 0.3
    )
    assert classes["bowl"] in load_prior(None, tuned.part_names).classes
    assert set(yaml.safe_load((out / "prior.yaml").read_text())["classes"]) == {"tea_pot", "bowl"}
    assert tuned.recognize(scene["bowl"], UP).label == "bowl"

    finetune(tmp_path / "clouds", out, steps=3, batch_size=4, generated=8, machine=MACHINE, cache=cache)
    np.save(tmp_path / "clouds/bowl/a/container", scene["bowl"] * 1.5)
    with pytest.raises(DccError, match=r"other settings \(clouds\)"):
        finetune(tmp_path / "clouds", out, steps=3, batch_size=4, generated=8, machine=MACHINE, cache=cache)


def test_a_model_of_a_data_set_alone_is_calibrated_to_reject_a_class_that_was_taken_out(tmp_path, scene):
    for name, part in (("mug", "container"), ("laptop", "screen")):
        (tmp_path / "clouds" / name / "a").mkdir(parents=True)
        np.save(tmp_path / "clouds" / name / "a" / part, scene[name])
    train(tmp_path / "run", replace(RECIPE, steps=20), MACHINE, dataset=tmp_path / "clouds")
    both = Recognizer(tmp_path / "run/model.safetensors", tmp_path / "run/prior.yaml")
    assert both.recognize(scene["mug"], UP).label == "mug"
    assert both.changed(prior=both.prior.only({"laptop"})).recognize(scene["mug"], UP).label == "unknown"
    uncalibrated = torch.load(tmp_path / "run/checkpoint.pt", weights_only=True)["task"]
    assert not torch.allclose(both.runner.network.unknown_score, uncalibrated["model.unknown_score"])
