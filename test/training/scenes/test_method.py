from dataclasses import replace

import numpy as np
import pytest
import torch

from dcc_perception import DccError
from dcc_perception.inputs.cloud_files import read_coloured_cloud, write_cloud
from dcc_perception.outputs.palette import distinct_colours
from training.loop import Machine
from training.scenes import metrics
from training.scenes.backbone import BackboneTask, SceneNetwork, banned_labels
from training.scenes.benchmarks import S3DIS, SCANNET, SEMANTIC_KITTI, toy
from training.scenes.blocks import BlockSampler, thinned
from training.scenes.classifier import stacked
from training.scenes.experiment import Choice, Experiment
from training.scenes.kpconv import KpConv
from training.scenes.label import label
from training.scenes.model_file import load_scene_model
from training.scenes.readers import open_scenes
from training.scenes.reproduce import reproduce
from training.scenes.train import candidates, train
from training.synthesis.generator import Modules

MACHINE = Machine("cpu", threads=1)


def test_the_metrics_on_a_case_worked_out_by_hand():
    counts = metrics.confusion(np.array([0, 0, 0, 1, 1, 2, -1]), np.array([0, 0, 1, 1, 2, 2, 0]), 3)
    scores = metrics.generalised(counts, [0], [1, 2], scores_unlabelled=False)
    assert scores == pytest.approx({"S": 2 / 3, "U": (1 / 3 + 1 / 2) / 2, "HmIoU": 20 / 39})
    assert metrics.generalised(counts, [0], [1, 2], scores_unlabelled=True)["S"] == 0.5
    assert metrics.unseen_only(counts, [1, 2]) == {"unseen-only mAcc": 0.75, "unseen-only mIoU": 0.5}


def test_calibrated_stacking_takes_epsilon_off_the_seen_classes():
    assert stacked(torch.tensor([[0.6, 0.4], [0.8, 0.2]]), [1], 0.4).tolist() == [1, 0]


def test_no_training_block_holds_an_unseen_point(s3dis):
    sampler, rng = BlockSampler(open_scenes(s3dis).train, toy(S3DIS.settings)), np.random.default_rng(0)

    def classes(hidden):
        drawn = [sampler.draw(rng, banned_labels(S3DIS, hidden))[1] for _ in range(40)]
        return {S3DIS.classes[row] for row in np.concatenate(drawn)}

    assert "sofa" in classes(()) and classes(S3DIS.unseen) == {"floor", "wall", "clutter"}


@pytest.mark.parametrize("benchmark", [S3DIS, SCANNET, SEMANTIC_KITTI], ids=lambda b: b.settings.backbone)
def test_each_backbone_learns_and_describes_every_point(s3dis, benchmark):
    torch.manual_seed(0)
    scenes, settings = open_scenes(s3dis), replace(toy(benchmark.settings), batch_size=2)
    task = BackboneTask(SceneNetwork(settings, 13), BlockSampler(scenes.train, settings), [])
    batch = task.draw(np.random.default_rng(0))
    optimiser = torch.optim.Adam(task.parameters(), 0.01)
    history = []
    for _ in range(12):
        optimiser.zero_grad()
        history.append(task(*batch)["loss"])
        history[-1].backward()
        optimiser.step()
    assert history[-1] < 0.7 * history[0]
    room = thinned(scenes.test[0](), settings)[0]
    features = task.network.eval().describe(room)
    assert features.shape == (len(room.points), settings.width) and features.isfinite().all()


def test_a_kernel_point_takes_a_neighbour_on_it_whole_and_none_beyond_the_radius():
    layer = KpConv(1, 15, cell=0.1)
    torch.nn.init.eye_(layer.mix.weight)
    offsets = torch.stack([layer.kernel[3] * 0.1, layer.kernel[5] * 0.16])[None, None]
    assert layer(torch.ones(1, 1, 2, 1), offsets)[0, 0, [3, 5]].tolist() == pytest.approx([1, 0])


def test_the_quick_run_fills_every_row(s3dis, tmp_path):
    reproduce(s3dis, tmp_path, seeds=2, quick=True, machine=MACHINE)
    rows = [line.split(" | ") for line in (tmp_path / "table.md").read_text("utf-8").splitlines()[4:]]
    assert [row[0] for row in rows][::3] == ["| Fully supervised", "| + MCL", "| Full method"]
    assert rows[1][2] == "0.0" and all("±" in row[3] and "±" in row[-3] for row in rows[2:])


def test_a_room_is_labelled_from_names_one_of_them_new(s3dis, tmp_path, capsys):
    train(s3dis, tmp_path, str(s3dis.parent / "word_vectors.npz"), "toy", machine=MACHINE)
    model, room, out = tmp_path / "scenes.safetensors", open_scenes(s3dis).test[0](), tmp_path / "out.ply"
    write_cloud(tmp_path / "room.pcd", room.points, room.colours)
    label(model, tmp_path / "room.pcd", "Floor, wall; couch", out, device="cpu")
    points, colours = read_coloured_cloud(out)
    assert np.allclose(points, room.points) and out.with_suffix(".png").stat().st_size > 1000
    assert {*map(tuple, colours.tolist())} <= {*map(tuple, distinct_colours(3).tolist())}
    np.save(tmp_path / "grey.npy", room.points)
    for arguments, message in (
        ((tmp_path / "room.pcd", "floor,wall", out), "exists already"),
        ((tmp_path / "grey.npy", "floor,wall", tmp_path / "new.ply"), "no colours"),
        ((tmp_path / "room.pcd", "floor,piano", tmp_path / "new.ply"), "no vector for 'piano'"),
    ):
        with pytest.raises(DccError, match=message):
            label(model, *arguments, device="cpu")


@pytest.mark.parametrize("winner", [Modules(False, False, False), Modules(mcl=False, rtc=False)])
def test_training_keeps_the_modules_that_do_best_on_the_held_out_classes(
    s3dis, tmp_path, monkeypatch, winner
):
    def choose(self, variants, seeds):
        return {each: Choice(3.0, 0.4, 0.2) if each == winner else Choice(1.0, 0, 0.1) for each in variants}

    monkeypatch.setattr(Experiment, "choose", choose)
    train(s3dis, tmp_path, str(s3dis.parent / "word_vectors.npz"), "toy", machine=MACHINE)
    model = load_scene_model(tmp_path / "scenes.safetensors", torch.device("cpu"))
    assert (model.generator.mapper is not None) == winner.hpa
    assert (model.notes.beta, model.notes.epsilon) == (3.0, 0.4)


def test_a_module_that_is_switched_off_is_never_tried():
    assert len(candidates(Modules())) == 5
    assert candidates(Modules(mcl=False, hpa=False)) == [Modules(False, False, False), Modules(False, False)]
