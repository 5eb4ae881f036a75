from dataclasses import replace

import pytest
import torch

from dcc_perception import Recognizer
from training import train as training
from training.recipe import DataRecipe, Recipe


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch, mug):
    recipe = Recipe(DataRecipe(clouds=8), steps=4, batch_size=2)
    run = training.Run(tmp_path / "whole", recipe, tmp_path / "cache", "cpu", threads=1, save_every=2)
    whole, save = training.train(run), training.save

    def save_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    broken = replace(run, out=tmp_path / "broken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "save", save_and_die)
        training.train(broken)
    halfway = Recognizer(broken.out / "model.safetensors").model
    resumed = training.train(broken)
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))
    assert not torch.equal(halfway.part_head.weight, resumed.part_head.weight)
    assert list(broken.out.glob("events.*"))
    with pytest.raises(SystemExit, match="another recipe"):
        training.train(replace(broken, recipe=replace(recipe, seed=1)))
