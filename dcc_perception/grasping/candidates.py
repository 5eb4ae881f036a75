"""Every grasp worth judging on one object, and the measurements that it is judged by."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.grasping import proposals as propose
from dcc_perception.grasping.fitting import Fits, fit
from dcc_perception.grasping.level_view import RIMMED, LevelView
from dcc_perception.grasping.proposals import Kind, Proposal
from dcc_perception.grasping.revolution import Revolution, fit_revolution
from dcc_perception.results import UNKNOWN, Grasp, Part, Recognition

_ROUND, _NEARLY_ROUND = 0.05, 0.12  # a revolution's misfit
_ON_THE_AXIS = ("neck", "cap")
_MOST_PARTS = 6
_LOOP_HEIGHT = 0.03
_MOST_OF_IT, _ALL_OF_IT = 0.6, 0.8
_LARGEST_BODY = 0.35
_HANDLES_FIRST = 0.8  # how much a body or a rim is liked, beside a part that is made to be held


class Candidates(NamedTuple):
    proposals: list[Proposal]
    parts: Ints  # [C], into the recognition's
    fits: Fits
    preference: Floats  # [C]
    features: Floats  # [C, features]
    earlier: dict[int, Grasp]  # the rows that repeat a grasp of an earlier frame


def graspable(recognition: Recognition) -> list[int]:
    """The parts tagged `grasp`, and vessels; or else the body of a small, named thing that is all body."""
    parts = recognition.parts
    safe = [row for row, part in enumerate(parts) if not part.cuts]
    tagged = [row for row in safe if "grasp" in parts[row].affordances or _is_vessel(parts[row])]
    if tagged or recognition.label == UNKNOWN or len(safe) < len(parts):
        return tagged
    return [row for row in safe[:1] if _is_all_body(parts[row], recognition)]


def _is_all_body(part: Part, recognition: Recognition) -> bool:
    is_most = part.points > _ALL_OF_IT * sum(each.points for each in recognition.parts)
    return is_most and part.box.size[0] < _LARGEST_BODY and not recognition.missing_parts


def candidates(
    recognition: Recognition, view: LevelView, widest: float, previous: Sequence[Grasp] = ()
) -> Candidates | None:
    parts, rows = recognition.parts, graspable(recognition)[:_MOST_PARTS]
    vessel = next((row for row, part in enumerate(parts) if _is_vessel(part)), None)
    axis = None if vessel is None or not view.upright else fit_revolution(view.pieces[vessel])
    found = [
        (row, proposal)
        for row in rows
        if parts[row].points >= 6
        for proposal in _proposals(parts[row], row, view, axis, vessel, widest)
    ]
    if 0 in rows and recognition.whole_box and parts[0].points > _MOST_OF_IT * recognition.points:
        found += [(0, proposal) for proposal in propose.whole(recognition.whole_box, view, widest)]
    if not found:
        return None
    fresh, earlier = [proposal for _, proposal in found], {}
    for grasp in previous:
        if match := propose.again(grasp, view, fresh):
            earlier[len(found)] = grasp
            found.append((found[match[0]][0], match[1]))
    owners, proposals = np.array([row for row, _ in found]), [proposal for _, proposal in found]
    fits = fit(proposals, owners, view, widest)
    liking = np.array([1.0 if _is_handle(part) else _HANDLES_FIRST for part in parts])
    preference = liking[owners] * [proposal.preference for proposal in proposals]
    features = _features(recognition, view, axis, proposals, owners, fits)
    return Candidates(proposals, owners, fits, preference, features, earlier)


def _is_vessel(part: Part) -> bool:
    """What a spoon holds is no reason to hold the spoon there."""
    return part.name != "scoop" and (
        "contain" in part.affordances or (part.name in RIMMED and bool(part.affordances))
    )


def _is_handle(part: Part) -> bool:
    return "grasp" in part.affordances and "contain" not in part.affordances and part.name not in _ON_THE_AXIS


def _proposals(
    part: Part, row: int, view: LevelView, axis: Revolution | None, vessel: int | None, widest: float
) -> Iterator[Proposal]:
    points = view.pieces[row]
    coaxial = axis is not None and (row == vessel or part.name in _ON_THE_AXIS)
    misfit = axis.misfit if axis and coaxial else 1.0
    if axis and misfit < _NEARLY_ROUND:
        yield from propose.around(points, axis, view, widest)
    height = np.ptp(points[2])
    looped = _is_handle(part) and axis is not None and height > max(_LOOP_HEIGHT, part.box.size[0] / 2)
    if (misfit > _ROUND or row != vessel) and not looped:
        yield from propose.across(points, view, widest)
    if part.name in RIMMED and view.upright:
        if axis and misfit < _NEARLY_ROUND:
            yield from propose.round_rim(points, axis)
        if misfit > _ROUND or (misfit > _ROUND / 2 and part.box.size[0] > 0.2):
            yield from propose.straight_rim(points)
    if _is_handle(part):
        if axis and looped:
            yield from propose.loop(points, axis)
        if points[2].max() - view.floor_under(0, 0) > 0.035:
            yield from propose.bar(points, view, view.points[:, view.owners != row])


def _features(
    recognition: Recognition,
    view: LevelView,
    axis: Revolution | None,
    proposals: Sequence[Proposal],
    owners: Ints,
    fits: Fits,
) -> Floats:
    """Each is about 1 in size. The scorer must be trained again when they change."""
    of_parts = np.array(
        [
            (part.score, np.log(part.points) / 5, *np.sqrt(part.box.size) * 3, _is_handle(part))
            + (part.name in RIMMED, part.name in _ON_THE_AXIS, part.name == "ring", row == 0)
            for row, part in enumerate(recognition.parts)
        ]
    )
    assert recognition.whole_box
    of_scene = [view.table_known, view.upright, view.distance, view.sight[2], recognition.confidence]
    of_scene += [axis is None, min(axis.misfit, 0.3) * 10 if axis else 0]
    of_scene += [3 * side**0.5 for side in recognition.whole_box.size]
    towards_camera, upward = fits.frames @ view.sight, fits.frames[:, :, 2]
    # Turning the gripper over its approach changes nothing, so x and y are made to face the camera.
    profile = fits.profile.reshape(len(owners), 2, 2, -1)
    profile = np.where(towards_camera[:, 1, None, None, None] < 0, profile[:, :, ::-1], profile)
    columns = [
        *np.abs(towards_camera[:, :2]).T,
        towards_camera[:, 2],
        np.abs(upward[:, 1]),
        upward[:, 2],
        (fits.positions[:, 0] * 20).clip(-2, 2),
        np.sqrt(fits.thickness) * 5,
        (fits.opening - fits.thickness) * 50,
        np.log1p(fits.held) / 2,
        np.log1p(fits.grazed),
        np.sqrt(fits.headroom.clip(0, 0.05)) * 8,
        [proposal.preference for proposal in proposals],
    ]
    kinds = np.eye(len(Kind))[[proposal.kind for proposal in proposals]]
    shared = np.broadcast_to(np.array(of_scene, float), (len(owners), len(of_scene)))
    blocks = [np.array(columns).T, kinds, of_parts[owners], shared, profile.reshape(len(owners), -1)]
    return np.concatenate(blocks, axis=1, dtype=np.float32)
