"""A recognition in, the same with each part's grasps out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from math import cos, dist, radians

import numpy as np
from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import as_points, as_vector, valid_rows
from dcc_perception.geometry.poses import quaternion_of
from dcc_perception.geometry.regions import Plane
from dcc_perception.grasping.blades import sharp_points
from dcc_perception.grasping.candidates import Candidates, candidates, graspable
from dcc_perception.grasping.gripper import DEFAULT_GRIPPER_WIDTH
from dcc_perception.grasping.level_view import LevelView, level_view
from dcc_perception.grasping.obstacles import MOST_POINTS, Clearance, Obstacles
from dcc_perception.model.perceptron import chances
from dcc_perception.resources import GRASP_SCORER
from dcc_perception.results import Grasp, Recognition

MIN_CHANCE = 0.75
MOST_PER_PART = 3
WIDEST_GRIPPER = 1.0
_SAFE = 0.9  # above this chance, preference alone decides
_STILL_HOLDS = 0.2  # the share of MIN_CHANCE that an earlier grasp needs
_MUCH_BETTER = 0.3


def with_grasps(
    recognition: Recognition,
    points: ArrayLike,
    up: ArrayLike | None = None,
    viewpoint: ArrayLike | None = None,
    *,
    gripper_width: float = DEFAULT_GRIPPER_WIDTH,
    neighbours: ArrayLike | None = None,
    table: tuple[Floats, float] | None = None,
    previous: Sequence[Grasp] = (),
) -> Recognition:
    """Adds grasps to the parts that were recognised in `points`. Everything is in one frame, in metres.

    `neighbours` are the points of everything else. `table` is a plane's upward unit normal and the
    origin's height above it. `previous` are its last grasps: those that still hold are kept as they were.
    """
    own, others = as_points(points), as_points([] if neighbours is None else neighbours)
    own, others = (each[valid_rows(each)] for each in (own[:: 1 + len(own) // MOST_POINTS], others))
    owners = np.repeat([0, 1], [len(own), len(others)])
    clearance = Clearance(Obstacles(np.concatenate([own, others]).T, owners), 0, None)
    gravity, camera = as_vector(up, "up"), as_vector(viewpoint, "viewpoint")
    return plan_grasps(
        recognition, points, gravity, camera, gripper_width, clearance, table and Plane(*table), previous
    )


def plan_grasps(
    recognition: Recognition,
    points: ArrayLike,
    up: Floats | None,
    viewpoint: Floats | None,
    gripper_width: float,
    clearance: Clearance,
    table: Plane | None,
    previous: Sequence[Grasp],
) -> Recognition:
    if not 0 < gripper_width <= WIDEST_GRIPPER:
        raise DccError(f"gripper_width is in metres, up to {WIDEST_GRIPPER:g}; it cannot be {gripper_width}")
    ranked = []
    if graspable(recognition):
        view = level_view(as_points(points), recognition.parts, up, viewpoint, table)
        view = view.avoiding(sharp_points(recognition, as_points(points), view.up))
        found = candidates(recognition, view, gripper_width, previous)
        ranked = _ranked(found, view) if found else []
    ranked = list(compress(ranked, clearance.allows([grasp for _, grasp in ranked], gripper_width)))
    chosen: list[list[Grasp]] = [[] for _ in recognition.parts]
    for part, grasp in ranked:
        if len(chosen[part]) < MOST_PER_PART and not any(_same(grasp, other) for other in chosen[part]):
            chosen[part].append(grasp)
    parts = [replace(part, grasps=tuple(own)) for part, own in zip(recognition.parts, chosen, strict=True)]
    return replace(recognition, parts=tuple(parts))


def _ranked(found: Candidates, view: LevelView) -> list[tuple[int, Grasp]]:
    """The grasps that are likely to hold, best first, with their parts."""
    chance, fits, parts = chances(GRASP_SCORER, found.features), found.fits, found.parts.tolist()
    scores = np.where(
        fits.clear & (chance >= MIN_CHANCE), np.minimum(chance / _SAFE, 1) * found.preference, 0
    )
    kept = []
    for row, grasp in found.earlier.items():
        off_centre = abs((fits.positions[row] - found.proposals[row].position) @ fits.frames[row, 1])
        open_enough = fits.thickness[row] / 2 + off_centre < grasp.width / 2
        if fits.clear[row] and chance[row] >= _STILL_HOLDS * MIN_CHANCE and open_enough:
            kept.append((parts[row], grasp))
        scores[row] = 0
    # A fresh grasp passes one that is kept only if it is much better, or noise would reorder them.
    rivals = sorted((grasp.score for _, grasp in kept), reverse=True)
    fresh = []
    for row in np.flatnonzero(scores).tolist():
        score = float(scores[row])
        for rival in rivals:
            score = rival - 1e-3 if rival <= score < rival + _MUCH_BETTER else score
        fresh.append((parts[row], as_grasp(found, row, score, view)))
    return sorted(kept + fresh, key=lambda entry: -entry[1].score)


def _same(one: Grasp, other: Grasp) -> bool:
    turn = abs(sum(a * b for a, b in zip(one.quaternion, other.quaternion, strict=True)))
    return dist(one.position, other.position) < 0.008 and turn > cos(radians(20) / 2)


def as_grasp(found: Candidates, row: int, score: float, view: LevelView) -> Grasp:
    """In the input's frame."""
    frame: Floats = found.fits.frames[row]
    # The gripper is the same when turned over, so one pose is chosen: x up, or else to the camera.
    if frame[0] @ (0.5, 0.1, 1) < 0:
        frame = frame * [[-1], [-1], [1]]
    position = found.fits.positions[row] @ view.axes + view.origin
    quaternion = quaternion_of((frame @ view.axes).T)
    return Grasp(tuple(position.tolist()), quaternion, float(found.fits.opening[row]), score)
