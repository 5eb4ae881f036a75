import numpy as np
import pytest
import torch

from dcc_perception import Recognizer
from dcc_perception.synthesis import new_parts
from test.messages import UP

TEAPOT = (
    "extends: default\nclasses:\n  teapot: {parts: [container, spout], size: {width: 0.25, height: 0.15}}\n"
)


@pytest.fixture
def words(tmp_path, recognizer):
    names = [*recognizer.part_names, "a pouring pipe"]
    np.savez(tmp_path / "w.npz", names=names, vectors=np.random.default_rng(0).normal(size=(len(names), 16)))
    return "--words", tmp_path / "w.npz"


def test_a_prior_may_name_a_learnt_part_and_known_classes_stay(
    dcc, words, tmp_path, monkeypatch, recognizer, scene
):
    monkeypatch.setattr(new_parts, "_ROUNDS", 2)
    (tmp_path / "p.yaml").write_text(TEAPOT + "  cart: {parts: [wheel, spout]}\n")
    assert "unknown part 'spout'" in dcc("classes", "--prior", "p.yaml")[2]
    assert (
        dcc("learn-part", "Spout", "--description", "a pouring pipe", "--out", "m.safetensors", *words)[0]
        == 0
    )
    learnt = Recognizer("m.safetensors", "p.yaml", "cpu")
    assert torch.equal(learnt.model.part_head.weight[:-1], recognizer.model.part_head.weight)
    assert [result.label for result in learnt.recognize_many(scene.values(), UP)] == list(scene)
    # The new part takes what a class's trained parts do not claim.
    for name, low, high in (("teapot", 0, 0.2), ("cart", 0.9, 1)):
        only = learnt.changed(prior=learnt.prior.only({name}), min_confidence=0)
        assert (
            low
            <= (only.recognize(scene["mug"], UP).part_ids == learnt.part_names.index("spout")).mean()
            <= high
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["handle"], "a part already"),
        (["a:b"], "cannot name a part"),
        (["spout"], "no vector for 'spout'"),
        (["spout", "nozzle", "--description", "pipe"], "one --description for each"),
    ],
)
def test_a_bad_request_writes_nothing(dcc, words, tmp_path, arguments, message):
    status, _, errors = dcc("learn-part", *arguments, "--out", "m.safetensors", *words)
    assert status == 1 and message in errors and not (tmp_path / "m.safetensors").exists()
