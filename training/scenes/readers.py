"""Reads S3DIS, ScanNet and SemanticKITTI in their native layouts, with the published splits."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from trimesh.exchange.ply import load_ply

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.inputs.text_tables import content_lines
from training.scenes.benchmarks import S3DIS, SCANNET, SEMANTIC_KITTI, Benchmark

UNLABELLED = -1
# The NYU40 id of each ScanNet class, and the raw ids of each SemanticKITTI class.
_NYU40 = [[n] for n in (1, 2, 5, 7, 14, 4, 10, 6, 34, 36, 33, 16, 12, 8, 9, 28, 24, 11, 3, 39)]
_KITTI = [[10, 252], [11], [15], [18, 258], [13, 16, 20, 256, 257, 259], [30, 254], [31, 253], [32, 255]]
_KITTI += [[40, 60], [44], [48], [49], [50], [51], [70], [71], [72], [80], [81]]
_AREA_6_TEST = (*(f"office_{n}" for n in (1, 12, 16, 20, 24, 31, 35)), "pantry_1")
_AREA_6_VALIDATION = tuple(f"office_{n}" for n in (13, 18, 23, 28, 33))
_VALIDATION_EVERY = 20


@dataclass(frozen=True)
class Scene:
    points: Floats  # metres, z up
    colours: NDArray[np.uint8] | None
    labels: Ints  # into the classes, or UNLABELLED


Source = Callable[[], Scene]


@dataclass(frozen=True)
class SceneSet:
    benchmark: Benchmark
    train: list[Source]
    validation: list[Source]
    test: list[Source]
    published: bool = True  # whether this is the whole data set


def open_scenes(root: Path) -> SceneSet:
    if rooms := sorted(root.glob("Area_*/*/Annotations")):
        return _split(S3DIS, root, read_s3dis, rooms, lambda path: path.parts[-3] == "Area_1")
    if scans := sorted(root.glob("scans/*/*_vh_clean_2.labels.ply")):
        listing = root / "scannetv2_val.txt"
        if not listing.is_file():
            raise DccError(f"{listing} is missing; it is in ScanNet's repository, under Tasks/Benchmark")
        held = {name for _, line in content_lines(listing) for name in re.findall(r"\w+", line.lower())}
        return _split(SCANNET, root, read_scannet, scans, lambda path: path.parent.name in held)
    labels = "sequences/*/labels/*.label"
    if sweeps := sorted([*root.glob(labels), *root.glob(f"dataset/{labels}")]):
        return _split(SEMANTIC_KITTI, root, read_kitti, sweeps, lambda path: path.parts[-3] == "08")
    if rooms := sorted(root.glob("Area_6_*.npz")):
        scenes = SceneSet(S3DIS, [], [], [], published=False)
        splits = dict.fromkeys(_AREA_6_TEST, scenes.test) | dict.fromkeys(
            _AREA_6_VALIDATION, scenes.validation
        )
        for path in rooms:
            splits.get(path.stem.removeprefix("Area_6_"), scenes.train).append(partial(read_compact, path))
        return _whole(root, scenes)
    raise DccError(f"{root}: not S3DIS, ScanNet or SemanticKITTI; docs/rooms.md gives the layouts")


def _split(
    benchmark: Benchmark,
    root: Path,
    read: Callable[[Path], Scene],
    paths: list[Path],
    is_test: Callable[[Path], bool],
) -> SceneSet:
    """The published splits have no validation scenes, so some training ones are set aside."""
    train: list[Source] = [partial(read, path) for path in paths if not is_test(path)]
    validation = train[::_VALIDATION_EVERY]
    del train[::_VALIDATION_EVERY]
    return _whole(
        root, SceneSet(benchmark, train, validation, [partial(read, p) for p in paths if is_test(p)])
    )


def _whole(root: Path, scenes: SceneSet) -> SceneSet:
    for split in ("train", "validation", "test"):
        if not getattr(scenes, split):
            raise DccError(
                f"{root}: no {split} scene of {scenes.benchmark.name}; docs/rooms.md gives the splits"
            )
    return scenes


def _renumbered(raw: Ints, groups: list[list[int]]) -> Ints:
    labels = np.full(len(raw), UNLABELLED, np.int8)
    for number, ids in enumerate(groups):
        labels[np.isin(raw, ids)] = number
    return labels


def read_s3dis(annotations: Path) -> Scene:
    """One text file an object. Stairs count as clutter, as is usual."""
    tables, labels = [], []
    for path in sorted(annotations.glob("[!.]*.txt")):
        name = path.stem.rpartition("_")[0].lower().replace("stairs", "clutter")
        if name not in S3DIS.classes:
            raise DccError(f"{path}: {name!r} is not a class of S3DIS")
        # A line or two of the release hold a stray control character.
        lines = [line for line in path.read_text("utf-8-sig").expandtabs().split("\n") if line.isprintable()]
        if not any(map(str.strip, lines)):
            raise DccError(f"{path}: holds no points")
        try:
            tables.append(np.loadtxt(lines, np.float32, usecols=range(6), ndmin=2))
        except ValueError as error:
            raise DccError(f"{path}: expected x y z r g b on each line ({error})") from error
        labels.append(np.full(len(tables[-1]), S3DIS.classes.index(name), np.int8))
    if not tables:
        raise DccError(f"{annotations}: holds no object's .txt file")
    rows = np.concatenate(tables)
    return Scene(rows[:, :3], rows[:, 3:].astype(np.uint8), np.concatenate(labels))


def read_scannet(path: Path) -> Scene:
    """The labelled mesh's vertices. Its colours show the labels, so they are left out."""
    try:
        with path.open("rb") as file:
            mesh = load_ply(file, fix_texture=False, skip_materials=True)
        raw = mesh["metadata"]["_ply_raw"]["vertex"]["data"]["label"]
    except (IndexError, KeyError, ValueError) as error:
        raise DccError(f"{path}: not a whole PLY file with a `label` for each vertex") from error
    return Scene(np.asarray(mesh["vertices"], np.float32), None, _renumbered(np.ravel(raw), _NYU40))


def read_kitti(path: Path) -> Scene:
    sweep = path.parents[1] / "velodyne" / f"{path.stem}.bin"
    values, raw = np.fromfile(sweep, "<f4"), np.fromfile(path, "<u4")
    if len(values) != 4 * len(raw):
        raise DccError(f"{sweep}: {len(values) // 4} points, but {len(raw)} labels; one file is cut short")
    return Scene(values.reshape(-1, 4)[:, :3], None, _renumbered(raw & 0xFFFF, _KITTI))


def read_compact(path: Path) -> Scene:
    """An S3DIS room as one small file, in centimetres."""
    try:
        with np.load(path) as room:
            numbers = np.array([S3DIS.classes.index(name) for name in room["label_names"]], np.int8)
            return Scene(room["xyz"].astype(np.float32) / 100, room["rgb"], numbers[room["label"]])
    except (BadZipFile, EOFError, IndexError, KeyError, ValueError) as error:
        raise DccError(f"{path}: expected xyz, rgb, label and S3DIS's label_names") from error
