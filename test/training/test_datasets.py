import h5py
import numpy as np
import pytest
import torch
import yaml

from dcc_perception import DccError
from dcc_perception.recognition.prior import load_prior
from training.baselines.corpus import dataset_corpus
from training.datasets.labelled import open_dataset
from training.datasets.partnet import MERGE_TABLE, class_name
from training.datasets.priors import derive_prior, write_prior
from training.datasets.samples import training_clouds
from training.loop import Machine
from training.recipe import SEEN, UNSEEN, Recipe
from training.train import train

CLOUD = np.random.default_rng(0).random((2, 300, 3)).astype(np.float32) * (1, 2, 0.5)
MERGED = {name: parts.split() for name, parts in yaml.safe_load(MERGE_TABLE.read_text()).items()}


def write_h5(path, labels, keys=("pts", "gt_label")):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file[keys[0]], file[keys[1]] = CLOUD, np.resize(labels, (2, 300))


@pytest.fixture
def c_partnet(tmp_path):
    (tmp_path / "shape_to_parts").mkdir()
    (tmp_path / "shape_names.txt").write_text("Bottle\t1,3\nBowl\t1\nTrashCan\t1,3\n")
    for name, parts in {
        "Bottle": "container lid container",
        "Bowl": "container",
        "TrashCan": "lid container",
    }.items():
        lines = [f"{7 * n + 2} thing/{part} leaf\n" for n, part in enumerate(parts.split())]
        (tmp_path / "shape_to_parts" / f"{name}.txt").write_text("".join(lines))
    for split in ("train", "val", "test"):
        write_h5(tmp_path / f"ins_seg_h5_for_detection_main/Bottle-3/{split}-00.h5", [0, 1, 2, 3])
        write_h5(tmp_path / f"ins_seg_h5_for_detection_unseen/Bowl-1/{split}-00.h5", [1])
    write_h5(tmp_path / "unseen_merged/TrashCan-3/unseen-00.h5", [1, 2])
    return tmp_path


def test_c_partnet_shares_its_parts_and_keeps_unseen_classes_out_of_training(c_partnet):
    labelled = open_dataset(c_partnet)
    assert labelled.part_names == ("background", "container", "lid")
    classes = {split: {shape.name for shape in labelled.read(split)} for split in ("train", "val", "test")}
    assert classes == {
        "train": {"bottle"},
        "val": {"bottle", "bowl"},
        "test": {"bottle", "bowl", "trash_can"},
    }
    bottle, *_, trash_can = labelled.read("test")
    assert bottle.labels[:4].tolist() == [0, 1, 2, 1] and trash_can.labels[:2].tolist() == [2, 1]
    assert np.allclose(bottle.points[:, 2], CLOUD[0, :, 1])


def test_its_lists_read_the_same_as_people_save_them(c_partnet):
    clean = open_dataset(c_partnet).listed
    (c_partnet / "shape_names.txt").write_text(
        '\ufeffclass;levels\r\n\r\nBottle;"1,3"\r\nbowl 1\r\nTRASHCAN,1,3\r\n'
    )
    assert open_dataset(c_partnet).listed == clean
    (c_partnet / "shape_to_parts/Bowl.txt").write_text("")
    with pytest.raises(DccError, match="Bowl.txt: no line like"):
        open_dataset(c_partnet)


def test_the_derived_prior_loads_and_describes_the_shapes(c_partnet):
    labelled = open_dataset(c_partnet)
    write_prior(
        derive_prior(training_clouds(labelled.read("train"), labelled), labelled), c_partnet / "p.yaml"
    )
    bottle, bowl, trash_can = load_prior(c_partnet / "p.yaml", labelled.part_names).classes
    assert bottle.parts == ("container", "lid") and not bottle.size
    assert bottle.proportions["height"][0] < 2 < bottle.proportions["height"][1]
    assert bowl.parts == ("container",) and set(trash_can.all_parts) == {"lid", "container"}


def test_partnet_goes_through_the_merge_table_and_unseen_classes_never_train(tmp_path):
    for split in ("train", "val", "test"):
        for folder, labels in {"Vase-3": [2, 1], "Mug-1": [1, 2], "Vase-1": [1]}.items():
            write_h5(tmp_path / "sem_seg_h5" / folder / f"{split}-00.h5", labels, ("data", "label_seg"))
    labelled = open_dataset(tmp_path)
    named = {s.name: [labelled.part_names[label] for label in s.labels[:2]] for s in labelled.read("train")}
    assert named == {"vase": ["container", "lid"], "mug": ["container", "handle"]}
    corpus = dataset_corpus(labelled, 64, None)
    assert (
        {corpus.prior.names[row] for row in corpus.classes}
        == {case.name for case in corpus.validation}
        == {"vase"}
    )
    assert corpus.points.float().norm(dim=-1).amax(1).tolist() == pytest.approx([1, 1], abs=0.01)


def test_damaged_files_are_refused_by_name(c_partnet):
    path = c_partnet / "ins_seg_h5_for_detection_main/Bottle-3/train-00.h5"
    write_h5(path, [9])
    with pytest.raises(DccError, match="train-00.h5: expected one label from 0 to 3"):
        list(open_dataset(c_partnet).read("train"))
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(DccError, match="train-00.h5: not a whole HDF5"):
        list(open_dataset(c_partnet).read("train"))


def test_every_unseen_part_of_the_merge_table_is_seen_somewhere():
    parts = {class_name(name): set(own) for name, own in MERGED.items()}
    assert set(parts) == {*SEEN, *UNSEEN}
    assert set.union(*map(parts.get, UNSEEN)) <= set.union(*map(parts.get, SEEN))


def test_the_merge_table_lines_up_with_the_official_lists(real_data):
    for name, ours in MERGED.items():
        lines = (real_data / "partnet" / "labels" / f"{name}.txt").read_text().splitlines()
        for line, part in zip(lines, ours, strict=True):
            leaf = line.split()[1].split("/")[-1]
            assert part == leaf or leaf not in ("handle", "leg", "foot", "wheel", "shelf", "chain", "blade")


def test_own_clouds_count_their_pieces_and_name_what_is_wrong(tmp_path, mug):
    folder = tmp_path / "Pot" / "blue one"
    folder.mkdir(parents=True)
    (tmp_path / "README.txt").write_text("my scans")
    for name, points in zip(
        ("Container.xyz", "handle.xyz", "Handle (2).XYZ"), np.array_split(mug, 3), strict=True
    ):
        np.savetxt(folder / name, points)
    [shape] = open_dataset(tmp_path).read("train")
    assert (shape.name, shape.counts.tolist(), len(shape.points)) == ("pot", [0, 1, 2], len(mug))
    for path in folder.iterdir():
        np.savetxt(path, np.loadtxt(path) * 1000)
    with pytest.raises(DccError, match="blue one.*not in metres"):
        list(open_dataset(tmp_path).read("train"))
    np.savetxt(tmp_path / "Pot" / "whole.xyz", mug)
    with pytest.raises(DccError, match="whole.xyz: expected CLASS/OBJECT/PART"):
        open_dataset(tmp_path)


def test_a_model_of_shapes_with_no_size_is_not_thrown_by_a_real_one(c_partnet, tmp_path):
    model = train(tmp_path / "run", Recipe(steps=2, batch_size=2), Machine("cpu", 1), dataset=c_partnet)
    inputs = torch.rand(1, 512, 3), torch.zeros(1, 4), torch.tensor([-3.0])
    assert torch.equal(*(model(*inputs, torch.tensor([metric])).count_logits for metric in (0.0, 1.0)))
