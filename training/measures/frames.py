"""Whole RGB-D frames, through the segmenter and through their own masks."""

from pathlib import Path

import numpy as np

from dcc_perception.evaluation.metrics import confusion, share
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from dcc_perception.segmentation.tabletop import segment_depth
from training.datasets.desks import frame_points, frames_in
from training.measures.answers import is_right
from training.measures.report import Section

MISSED = "(not cut out)"
MIN_OVERLAP = 0.5


def measure_frames(recognizer: Recognizer, folder: Path, split: str) -> Section:
    """A known object counts if a segment overlaps its mask by an IoU of a half, and has its name."""
    truth = list[str]()
    answers = {"the segmenter": list[str](), "their own masks": []}
    for frame in frames_in(folder, split):
        points = frame_points(frame)
        ids = segment_depth(
            frame["depth"], frame["K"], float(frame["depth_scale"]), up=frame["up"]
        ).ids.ravel()
        masks = frame["instance_mask"].ravel() * np.isfinite(points[:, 0])
        for instance, expected in zip(frame["instance_id"], frame["expected"], strict=True):
            if expected in ("", UNKNOWN):
                continue
            mask = masks == instance
            segment = ids == np.bincount(ids[mask], minlength=2)[1:].argmax() + 1
            cut = (mask & segment).sum() >= MIN_OVERLAP * (mask | segment).sum()
            labels = [
                recognizer.recognize(points[rows], frame["up"], (0, 0, 0)).label for rows in (segment, mask)
            ]
            truth.append(str(expected))
            answers["the segmenter"].append(labels[0] if cut else MISSED)
            answers["their own masks"].append(labels[1])
    section = Section()
    for row, labels in answers.items():
        hits = np.array([*map(is_right, truth, labels)])
        section.figures[f"named through {row}"] = share(hits)
        section.per_class[row] = {name: share(hits[np.equal(truth, name)]) for name in sorted(set(truth))}
        section.confusions[row] = confusion(truth, labels)
    return section
