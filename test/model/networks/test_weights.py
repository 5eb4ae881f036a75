import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from dcc_perception import DccError, Recognizer
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.model.weights import Architecture
from dcc_perception.resources import DEFAULT_MODEL, shipped

SHIPPED = shipped(DEFAULT_MODEL)


def test_a_model_comes_back_as_it_was_saved(tmp_path):
    model = PartModel(Architecture(("background", "lid")))
    save_model(model, tmp_path / "m.safetensors", {})
    loaded = load_model(tmp_path / "m.safetensors")
    assert loaded.architecture == model.architecture
    assert all(map(torch.equal, loaded.state_dict().values(), model.state_dict().values()))
    with pytest.raises(DccError, match="lacks parts of the shipped classes"):
        Recognizer(tmp_path / "m.safetensors")


def test_cut_and_pickled_files_are_refused(tmp_path):
    (tmp_path / "cut").write_bytes(SHIPPED.read_bytes()[:-100])
    torch.save({"a": torch.ones(1)}, tmp_path / "pickle")
    for name in ("cut", "pickle", "missing"):
        with pytest.raises(DccError, match=f"{name}: not a whole safetensors file"):
            load_model(tmp_path / name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"width": 128', '"width": 99999', "do not fit"),
        ('"points": 512', '"points": 3', "do not fit"),
        ("moment_", "other_", "do not fit"),
    ],
)
def test_metadata_that_does_not_fit_is_refused(tmp_path, old, new, message):
    with safe_open(SHIPPED, "pt") as file:
        metadata = {key: value.replace(old, new) for key, value in file.metadata().items()}
    save_file(load_file(SHIPPED), tmp_path / "m", metadata)
    with pytest.raises(DccError, match=message):
        load_model(tmp_path / "m")
