"""A segmenter on real frames, given depth, perhaps colour, and no gravity.

python -m training.measures.bare_camera DATA [--weights segmenter.safetensors]
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.camera import DepthImage
from dcc_perception.errors import DccError
from dcc_perception.evaluation.metrics import Figure, share
from dcc_perception.model.runners import segmenter_runner
from dcc_perception.segmentation.tabletop import segment_cloud, segment_depth
from training import command
from training.datasets.desks import Frame, frames_in

# Depth in metres with 0 for none, intrinsics, and RGB or None; to each pixel's segment, 0 for none.
Segmenter = Callable[[Floats, Floats, Ints | None], Ints]
Source = Literal["depth", "organised", "unordered", "shuffled"]

_MIN_POINTS = 32
_MIN_IOU, _HELD, OFF_THE_MASKS, _GOOD_F = 0.5, 0.5, 0.8, 0.75
_ROWS: dict[str, Callable[[Frame], bool]] = {
    "clutter": lambda frame: frame["set"] == "clutter",
    "its OSD frames": lambda frame: frame.get("source") == "osd",
    "its other piles and bins": lambda frame: (
        frame.get("source") != "osd" and frame.get("setting") in ("pile", "bin")
    ),
    "desks": lambda frame: frame["set"] == "desks",
}


@dataclass(frozen=True)
class Score:
    """Of one frame."""

    segment_of: dict[int, int]  # for each mask with enough valid points: the one that has it whole, or 0
    others: int  # segments that lie on no mask
    overlap_f: float
    good_share: float  # of the masks, those matched with an F over 0.75

    @property
    def whole(self) -> dict[int, bool]:
        return {number: segment > 0 for number, segment in self.segment_of.items()}


def score_frame(ids: Ints, masks: Ints, valid: Mask) -> Score:
    """`whole` and `others` count valid pixels. The Overlap figures count all, as Xie et al. (2021) do."""
    numbers, segments, shared = _shared_pixels(ids[valid], masks[valid])
    areas, sizes = shared.sum(axis=1, keepdims=True), shared.sum(axis=0)
    scored = (areas[:, 0] >= _MIN_POINTS) & (numbers > 0)
    held = (shared >= _HELD * areas) & scored[:, None]
    cut_out = (shared >= _MIN_IOU * (areas + sizes - shared)) & (held.sum(axis=0) == 1)
    whole = dict(
        zip(numbers[scored].tolist(), (cut_out * segments)[scored].max(axis=1).tolist(), strict=True)
    )
    return Score(whole, int((shared[0, 1:] > OFF_THE_MASKS * sizes[1:]).sum()), *_overlap(ids, masks))


def _shared_pixels(ids: Ints, masks: Ints) -> tuple[Ints, Ints, Ints]:
    """The masks' and the segments' numbers, each from 0 for none; and the pixels that they share."""
    (numbers, row), (segments, column) = (
        np.unique(np.append(0, each), return_inverse=True) for each in (masks, ids)
    )
    counts = np.bincount((row * len(segments) + column)[1:], minlength=len(numbers) * len(segments))
    return numbers, segments, counts.reshape(len(numbers), len(segments))


def _overlap(ids: Ints, masks: Ints) -> tuple[float, float]:
    *_, shared = _shared_pixels(ids, masks)
    areas, sizes, shared = shared.sum(axis=1)[1:], shared.sum(axis=0)[1:], shared[1:, 1:]
    if not shared.size:
        return (float(len(areas) == len(sizes)),) * 2
    f_scores = 2 * shared / (areas[:, None] + sizes)
    pairs = linear_sum_assignment(f_scores, maximize=True)
    overlap_f = 2 * shared[pairs].sum() / (areas.sum() + sizes.sum())
    return overlap_f, (f_scores[pairs] > _GOOD_F).sum() / len(areas)


def read_frames(data: Path, split: str) -> Iterator[Frame]:
    """Those of `clutter` and `desks`, with depth in metres."""
    for name in ("clutter", "desks"):
        for frame in frames_in(data / name, split, colour=True):
            metres = frame["depth"] * float(frame["depth_scale"])
            yield frame | {"set": name, "depth": metres.astype(np.float32)}


def measure_bare_camera(
    segmenter: Segmenter, frames: Sequence[Frame], *, colour: bool
) -> dict[str, dict[str, Figure]]:
    """Intervals are over physical objects for `whole`, and over frames for the rest."""
    scores = []
    for frame in frames:
        ids = segmenter(frame["depth"], frame["K"], frame["colour"] if colour else None)
        scores.append(score_frame(ids, frame["instance_mask"], frame["depth"] > 0))
    return {
        row: _figures([pair for pair in zip(frames, scores, strict=True) if belongs(pair[0])])
        for row, belongs in _ROWS.items()
    }


def _figures(scored: Sequence[tuple[Frame, Score]]) -> dict[str, Figure]:
    hits, owners = list[bool](), list[str]()
    for frame, score in scored:
        names = dict(zip(frame["instance_id"].tolist(), frame["instance"], strict=True))
        hits += score.whole.values()
        owners += [names[number] for number in score.whole]
    return {
        "whole": share(hits, owners),
        "other segments": share([score.others for _, score in scored]),
        "Overlap F": share([score.overlap_f for _, score in scored]),
        "%75": share([score.good_share for _, score in scored]),
    }


def segmenter_of(weights: Path | None = None, source: Source = "depth") -> Segmenter:
    runner = segmenter_runner(weights=weights)

    def segment(depth: Floats, intrinsics: Floats, colour: Ints | None) -> Ints:
        if source == "depth":
            return segment_depth(depth, intrinsics, colour=colour, runner=runner).ids
        points = DepthImage(depth, intrinsics, 1).points(np.arange(depth.size))
        if source == "organised":
            return segment_cloud(points.reshape(*depth.shape, 3), colour=colour, runner=runner).ids
        ids, rows = np.zeros(depth.size, np.uint32), np.flatnonzero(depth)
        rows = np.random.default_rng(0).permutation(rows) if source == "shuffled" else rows
        colour = None if colour is None else colour.reshape(-1, 3)[rows]
        ids[rows] = segment_cloud(points[rows], colour=colour, runner=runner).ids
        return ids.reshape(depth.shape)

    return segment


def main(
    data: Path,
    /,
    split: Literal["tune", "test"] = "tune",
    weights: Path | None = None,
    source: Source = "depth",
) -> None:
    """
    Args:
        weights: Measure this network in place of the shipped one.
        source: The form in which each frame is given.
    """
    segmenter = segmenter_of(weights, source)
    frames = list(read_frames(data, split))
    if not frames:
        raise DccError(
            f"{data}: has no {split} frames in clutter/ or desks/; docs/training.md gives the layout"
        )
    rows = [["frames", "colour", "whole, %", "other segments a frame", "Overlap F", "%75"]]
    for colour in (True, False):
        for row, figures in measure_bare_camera(segmenter, frames, colour=colour).items():
            whole, others, *overlap = figures.values()
            mean = "{:.2f} ({:.1f}-{:.1f}), n={}".format(others.value, *others.interval, others.count)
            # Elsewhere, things in the background have no mask.
            osd = [str(figure) if "OSD" in row else "" for figure in overlap]
            rows.append([row, "yes" if colour else "no", str(whole), mean, *osd])
    print(command.markdown(f"A bare camera: {split}", rows))


if __name__ == "__main__":
    command.run(main, __doc__)
