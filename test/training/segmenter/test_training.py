import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from dcc_perception.errors import DccError
from dcc_perception.model.networks.segmenter import SegmenterNetwork, load_segmenter
from dcc_perception.model.weights import read_provenance
from dcc_perception.resources import JOINER, SEGMENTER, WHOLENESS, shipped
from dcc_perception.segmentation.joining import pairs_of
from dcc_perception.segmentation.pieces import cut
from test.segmentation.test_grouping import FEATURES, blocks, prediction_of
from training.loop import Machine
from training.segmenter import joiner, store, wholeness
from training.segmenter.batches import Crop, example_of
from training.segmenter.losses import mask_losses
from training.segmenter.store import ViewRecipe, stored_views
from training.segmenter.train import MODEL, SegmenterRecipe, SegmenterTask, train
from training.segmenter.weights import is_like_torch
from training.worlds import Kind

INTRINSICS = np.array([[300.0, 0, 32], [0, 300, 24], [0, 0, 1]])
DATA = ViewRecipe(views=3)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def two_blocks_and_a_hand():
    label = np.full((48, 64), Kind.SUPPORT, np.uint8)
    label[10:30, 10:20], label[10:30, 20:40], label[40:] = Kind.OBJECT, Kind.OBJECT + 1, Kind.AGENT
    depth = np.where(label >= Kind.OBJECT, 0.9, 1).astype(np.float32)
    return example_of(Crop(depth, INTRINSICS), label, np.random.default_rng(0))


def test_borders_lie_only_between_objects_and_votes_point_at_their_own_centre():
    example = two_blocks_and_a_hand()
    assert set(np.nonzero(example.border)[1]) == {19, 20}
    expected = np.where(example.place[:, :1] < 20, (14.5, 19.5), (29.5, 19.5))
    np.testing.assert_allclose(example.centre[:, :2], expected)


def test_taking_a_hand_for_an_object_costs_more_than_taking_a_table():
    example = two_blocks_and_a_hand()
    truth = [torch.from_numpy(each)[None] for each in (example.kind, example.border, example.weight)]

    def loss(rows):
        masks = torch.zeros(1, 2, 48, 64)
        masks[0, 0, rows] = 5
        return mask_losses(masks, torch.zeros(1, 3, 12, 16), *truth)["object"]

    neither = loss(slice(0))
    assert loss(slice(42, 46)) - neither > 1.3 * (loss(slice(0, 4)) - neither)


def test_stored_views_are_made_once(cache, monkeypatch):
    first = stored_views(DATA, cache)
    monkeypatch.setattr(store, "generate_world", lambda _: pytest.fail("generated again"))
    assert len(first) == 3 and stored_views(DATA, cache)[2] == first[2]


def test_a_run_that_is_cut_off_and_resumed_ends_as_an_unbroken_one(tmp_path, cache, monkeypatch):
    recipe, machine = SegmenterRecipe(DATA, steps=4, batch_size=2), Machine("cpu", threads=1, save_every=2)
    train(tmp_path / "unbroken", recipe, machine, cache)
    draw = SegmenterTask.draw
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(SegmenterTask, "draw", lambda task, rng: draw(task, rng) if task.step < 4 else 1 / 0)
        train(tmp_path / "resumed", recipe, machine, cache)
    assert read_provenance(tmp_path / "resumed" / MODEL)["step"] == 2
    train(tmp_path / "resumed", recipe, machine, cache)
    torch.testing.assert_close(*(load_file(tmp_path / run / MODEL) for run in ("unbroken", "resumed")))


def test_the_joiner_is_taught_that_only_pieces_of_one_object_belong_together():
    pieces = cut(prediction_of(blocks((1, 4, 14), (2, 14, 30), (3, 30, 60))), FEATURES)
    counts = np.zeros((3, Kind.OBJECT + 2), int)  # the pieces are in order of size
    counts[[0, 1, 2], [-1, -2, -2]] = 900, 480, 300
    _, same = next(joiner.judged_pairs(pieces, counts, np.random.default_rng(0)))
    larger, smaller, _ = pairs_of(pieces)
    assert same.tolist() == ((larger == 1) & (smaller == 2)).tolist() and 0 < same.mean() < 1


def test_a_segment_is_whole_if_it_and_one_object_are_mostly_the_same_pixels():
    first = Kind.OBJECT
    ids = np.repeat([1, 2, 3, 3, 4, 0, 4], [6, 2, 4, 4, 3, 1, 9])
    labels = np.repeat([first, first, first + 1, first + 2, first + 3, first + 3, -1], [6, 2, 4, 4, 3, 1, 9])
    assert wholeness.is_whole(ids, labels).tolist() == [True, False, False, True]


@pytest.mark.parametrize(("module", "weights"), [(joiner, JOINER), (wholeness, WHOLENESS)])
def test_a_new_judge_of_pieces_has_the_shipped_ones_layout(tmp_path, cache, module, weights):
    module.train(tmp_path / "new.safetensors", views=DATA.views, cache=cache)
    new, old = map(load_file, (tmp_path / "new.safetensors", shipped(weights)))
    assert {name: own.shape for name, own in new.items()} == {name: own.shape for name, own in old.items()}
    assert all(own.isfinite().all() for own in new.values())


def test_every_loss_falls_on_one_batch():
    torch.manual_seed(0)
    task = SegmenterTask(SegmenterNetwork((8, 8, 8, 8, 8)), [], SegmenterRecipe(), {})
    batch = [torch.from_numpy(np.stack([item] * 2)) for item in two_blocks_and_a_hand()]
    optimisers, history = task.optimisers(), []
    for _ in range(40):
        task.zero_grad()
        history.append(task(*batch))
        history[-1]["loss"].backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.02
            optimiser.step()
    assert all(history[-1][name] < 0.6 * first for name, first in history[0].items())


def test_other_files_are_refused_as_weights(tmp_path):
    save_file({"a": torch.zeros(1)}, tmp_path / "other.safetensors")
    (tmp_path / "text").write_text("no")
    for name, message in (("other.safetensors", "not a segmenter"), ("text", "not a whole safetensors")):
        with pytest.raises(DccError, match=message):
            load_segmenter(tmp_path / name)


def test_the_shipped_export_gives_every_value_that_torch_does(tmp_path):
    assert is_like_torch(shipped(SEGMENTER))
    assert not is_like_torch(Path(shutil.copy(shipped(SEGMENTER), tmp_path)))
