from dataclasses import replace

import pytest
import torch

from dcc_perception import DccError, Recognizer
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.weights import save_model
from dcc_perception.model.runners.onnx import OnnxRunner
from training import export


def test_the_shipped_export_gives_every_value_that_torch_does(recognizer):
    assert not list(export.differences(recognizer.runner))


def test_one_wrong_value_is_a_difference(recognizer, monkeypatch):
    right = recognizer.runner.run

    def run(rows, scoring):
        (output,) = right(rows, scoring)
        output.part_probabilities[7, 3] += 0.01
        return [output]

    monkeypatch.setattr(recognizer.runner, "run", run)
    assert set(export.differences(recognizer.runner)) == {"part_probabilities"}


def test_new_weights_are_exported_unless_the_export_differs(recognizer, tmp_path, monkeypatch):
    torch.manual_seed(0)
    widths = recognizer.model.architecture.widths | {"depth": 1}
    path = tmp_path / "own.safetensors"
    network = PartModel(replace(recognizer.model.architecture, widths=widths, whole_layers=1))
    export.exporting(lambda out: save_model(network, out, {}))(out=path)
    assert isinstance(Recognizer(path, device="cpu").runner, OnnxRunner)

    monkeypatch.setattr(export, "write_graph", lambda *_: None)
    monkeypatch.setattr(export, "differences", lambda _: ["logits"])
    with pytest.raises(DccError, match="other logits"):
        export.export(path)
    assert list(tmp_path.iterdir()) == [path]
