"""These run the real image model."""

import os
import socket
import subprocess
import sys
from copy import copy
from select import select

import numpy as np
import pytest
import torch
from PIL import Image

from dcc_perception import DccError, Recognizer
from dcc_perception.recognition.appearance.phrases import vectors_of
from dcc_perception.recognition.appearance.pictures import crop, painting
from dcc_perception.resources import demo_frame
from training.datasets.photographed import read_photographed

UP = np.array([0.0, 0, 1])
WORDS = """
extends: default
classes:
  red_can: {parts: [body, seal], looks_like: a red can}
  blue_can: {parts: [body, seal], looks_like: a blue can}
  banana: {looks_like: a banana}
  lemon: {looks_like: a lemon}
"""


@pytest.fixture(scope="module")
def worded(seeing, tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "prior.yaml"
    path.write_text(WORDS)
    return seeing.changed(prior=path)


def shaded(points, colour):
    across = points[:, 1] - points[:, 1].mean()
    return (np.outer(1 - 0.5 * (across / np.abs(across).max()) ** 2, colour)).astype(np.uint8)


@pytest.mark.parametrize(
    ("colour", "near", "far"),
    [((220, 20, 30), "red_can", "blue_can"), ((20, 60, 220), "blue_can", "red_can")],
)
def test_a_word_picks_between_classes_of_one_shape(worded, scene, colour, near, far):
    can = scene["can"]
    reasons = worded.explain(can, UP, (0, 0, 0.4), colours=shaded(can, colour), classes=[near, far])
    by_name = {reason.label: reason for reason in reasons}
    assert by_name[near].terms["appearance"] > by_name[far].terms["appearance"] + 1
    assert by_name[near].probability > by_name[far].probability and "body" in by_name[near].part_scores


def test_real_fruit_is_named_from_a_word_alone(worded, seeing, real_data):
    for name in ("banana", "lemon"):
        fruit = next(each for each in read_photographed(real_data / "desks", "tune") if each.name == name)
        seen, image = (fruit.example.points, fruit.example.up, (0, 0, 0)), crop(fruit.image, fruit.rows)
        assert worded.recognize(*seen, image=image).label == name
        assert seeing.recognize(*seen, image=image).label == "unknown"


def test_with_no_colour_it_says_so_once_and_uses_shape(seeing, recognizer, mug):
    fresh = seeing.changed(prior=seeing.prior)
    with pytest.warns(UserWarning, match="no colour") as said:
        results = [fresh.recognize(mug, UP, colours=colours) for colours in (None, np.zeros_like(mug))]
    assert len(said) == 1 and all(result.scores == recognizer.recognize(mug, UP).scores for result in results)


def test_a_folder_with_no_model_is_a_clear_error(tmp_path):
    pytest.importorskip("transformers", reason="needs the appearance extra")
    with pytest.raises(DccError, match="cannot load the image model"):
        Recognizer(device="cpu", appearance=tmp_path)


def test_a_cached_model_starts_without_torch_and_without_calling_the_hub(seeing):
    code = "import dcc_perception, sys; dcc_perception.Recognizer(device='cpu', appearance=True); "
    code += "assert 'torch' not in sys.modules"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        with subprocess.Popen([sys.executable, "-c", code], env=os.environ | hub) as start:
            while start.poll() is None:
                if select([silent], [], [], 0.1)[0]:
                    start.kill()
                    pytest.fail("it called the hub")
    assert start.returncode == 0


DAMAGE = {
    "not a number": lambda whole: whole[:-400] + b"\xff" * 400,
    "zeroed": lambda whole: whole[:-400] + bytes(400),
    "cut short": lambda whole: whole[:-400],
    "empty": lambda whole: b"",
    "another length": lambda whole: whole.replace(b"(768,)", b"(700,)"),
    "another type": lambda whole: whole.replace(b"<f4", b"<i4"),
    "a broken header": lambda whole: whole.replace(b",), }", b",(, {"),
}


def test_a_damaged_word_is_embedded_again(seeing, tmp_path, monkeypatch):
    model = seeing.appearance.looks.model
    monkeypatch.setattr(model, "cache", tmp_path)
    vectors = vectors_of(model, [*DAMAGE])
    files = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for (file, whole), damage in zip(files.items(), DAMAGE.values(), strict=True):
        file.write_bytes(damage(whole))
    assert np.array_equal(vectors_of(model, [*DAMAGE]), vectors)
    assert files == {file: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(model, "read", None)
    assert np.array_equal(vectors_of(model, [*DAMAGE]), vectors)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_gpus_half_precision_sees_what_the_conversion_sees(seeing, image_model_folder, device):
    from dcc_perception.model.siglip import CudaEye

    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    model, picture = (
        copy(seeing.appearance.looks.model),
        Image.fromarray(demo_frame()["colour"][200:, 200:480]),
    )
    converted, model._eye = model.see(picture), CudaEye(image_model_folder, device)
    assert model.see(picture) @ converted > 0.95


def test_a_crop_at_the_edge_is_square_and_centred():
    image = np.full((48, 64, 3), 90, np.uint8)
    image[:10, 44:] = (255, 0, 0)
    picture = crop(image, np.flatnonzero(image[..., 0] == 255))
    y, x = np.nonzero(np.asarray(picture)[..., 1] == 0)
    assert picture.width == picture.height and len(x) == 200
    assert (x.mean(), y.mean()) == pytest.approx(((picture.width - 1) / 2,) * 2, abs=1)


def test_a_painting_is_upright_unmirrored_and_hides_the_far_side():
    y, z = np.random.default_rng(0).uniform(-0.05, 0.05, (2, 3000))
    front = np.stack([np.full_like(y, 0.5), y, z], axis=1)
    colours = np.stack([(z > 0) * 255, 0 * y, (y > 0) * 255], axis=1)
    points, colours = (
        np.concatenate([front, front + (0.08, 0, 0)]),
        np.concatenate([colours, 0 * colours + 99]),
    )
    picture = painting(points, colours.astype(np.uint8), UP, np.zeros(3)).resize(
        (6, 6), Image.Resampling.NEAREST
    )
    corners = np.array([picture.getpixel(place) for place in ((2, 2), (3, 2), (2, 3))])
    assert np.abs(corners - [(255, 0, 255), (255, 0, 0), (0, 0, 255)]).max() < 40
