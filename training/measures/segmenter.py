"""The tabletop segmenter on real frames with masks: python -m training.measures.segmenter DATA"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import tyro
from PIL import Image

from dcc_perception.arrays import Ints
from dcc_perception.evaluation.metrics import Figure, share
from dcc_perception.segmentation.tabletop import segment_cloud, segment_depth
from training import command
from training.datasets.desks import frame_points
from training.measures.frames import MIN_OVERLAP

FLAT_CLASSES = ("fork", "knife", "pen", "scissors", "spoon")
_MIN_POINTS = 32
_TALL, _TOP = 0.02, 95  # metres, at this percentile of a mask's heights
_UNLABELLED = 0.8  # of a segment's points
Source = Literal["depth", "organised", "unordered"]


class Found(NamedTuple):
    tall: Figure
    flat: Figure
    frames: int
    unlabelled: int  # segments outside every mask; many are real objects that the data set left out
    on_bare_table: int  # those of them that are not tall


def measure_segmenter(folder: Path, split: str, *, colour: bool, source: Source = "depth") -> Found:
    """An object is found if a segment overlaps its valid pixels by an IoU of a half."""
    hits: dict[str, list[bool]] = {"tall": [], "flat": []}
    owners: dict[str, list[str]] = {"tall": [], "flat": []}
    frames, unlabelled = 0, []
    for frame in _frames(folder, split):
        valid = frame["depth"] > 0
        ids = _segment(frame, frame["colour"] if colour else None, source)[valid]
        masks = frame["instance_mask"][valid]
        heights = frame_points(frame)[valid.ravel()] @ frame["up"]
        # The commonest height is the table's.
        counts, edges = np.histogram(heights, np.arange(-2, 0, 0.002))
        heights -= edges[counts.argmax()] + 0.001
        for number, expected, owner in zip(
            frame["instance_id"], frame["expected"], frame["owners"], strict=True
        ):
            mask = masks == number
            if mask.sum() < _MIN_POINTS:
                continue
            kind = "flat" if expected in FLAT_CLASSES else "tall"
            if kind == "flat" or np.percentile(heights[mask], _TOP) > _TALL:
                segment = ids == np.bincount(ids[mask], minlength=2)[1:].argmax() + 1
                hits[kind].append((mask & segment).sum() >= MIN_OVERLAP * (mask | segment).sum())
                owners[kind].append(owner)
        frames += 1
        for number in range(1, ids.max() + 1):
            if np.mean(masks[ids == number] == 0) > _UNLABELLED:
                unlabelled.append(np.percentile(heights[ids == number], _TOP) <= _TALL)
    tall, flat = (share(hits[kind], owners[kind]) for kind in hits)
    return Found(tall, flat, frames, len(unlabelled), int(sum(unlabelled)))


def _frames(folder: Path, split: str) -> Iterator[dict[str, Any]]:
    """Recordings have no split, and colour for their first frame only."""
    for path in sorted(folder.glob("*.npz")):
        data: dict[str, Any] = dict(np.load(path))
        data["owners"] = data.get("instance", [f"{path.stem}/{number}" for number in data["instance_id"]])
        if data["depth"].ndim == 3:
            for step in range(len(data["depth"])):
                yield data | {name: data[name][step] for name in ("depth", "instance_mask", "up")}
        elif data["split"] == split:
            yield data | {"colour": np.asarray(Image.open(path.with_suffix(".jpg")).convert("RGB"))}


def _segment(frame: dict[str, Any], colour: Ints | None, source: Source) -> Ints:
    """Without gravity, as from a camera that has no TF."""
    if source == "depth":
        return segment_depth(frame["depth"], frame["K"], float(frame["depth_scale"]), colour=colour).ids
    valid = frame["depth"] > 0
    points = frame_points(frame).reshape(*valid.shape, 3)
    if source == "organised":
        return segment_cloud(points, colour=colour).ids
    ids = np.zeros(valid.shape, np.uint32)
    ids[valid] = segment_cloud(points[valid], colour=None if colour is None else colour[valid]).ids
    return ids


def main(data: tyro.conf.Positional[Path], split: str = "tune", source: Source = "depth") -> None:
    rows = [["set", "colour", "over 2 cm", "flat", "frames", "unlabelled segments", "of those, under 2 cm"]]
    for name, colour in (
        ("desks", True),
        ("desks", False),
        ("frames", True),
        ("frames", False),
        ("sequences", False),
    ):
        found = measure_segmenter(data / name, split, colour=colour, source=source)
        rows.append([name, "yes" if colour else "no", *map(str, found)])
    print(command.markdown(f"Found at an IoU of {MIN_OVERLAP}, in percent: {split}, from {source}", rows))


if __name__ == "__main__":
    command.run(main, __doc__)
