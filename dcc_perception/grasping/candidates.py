"""The grasps that one site allows, each with the chance that it holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.points import squared_distances, subsample
from dcc_perception.geometry.poses import matrix_of, quaternion_of
from dcc_perception.geometry.vectors import cross
from dcc_perception.grasping.features import measure
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.grasping.height_maps import HeightMaps, orientations
from dcc_perception.grasping.search import propose
from dcc_perception.grasping.site import LARGEST, UNLABELLED, Site
from dcc_perception.model.perceptron import chances
from dcc_perception.resources import GRASP_SCORER
from dcc_perception.results import Grasp

_BLADE_MARGIN = 0.012  # round the fingers
_BLADE_DISTANCE = 0.05  # from the grasp itself: a scan does not show just where a handle ends
_SHARP_POINTS = 300
_HANDLE_SEEDS = 0.5  # for each other seed
_LEVEL_APPROACH = 0.995  # how much it is liked, beside one from above


@dataclass(frozen=True, eq=False)
class Candidates:
    site: Site
    gripper: Gripper
    frames: Floats  # [count, 3, 3], in the site's frame: the rows are the gripper's axes, perhaps mirrored
    tips: Floats
    widths: Floats
    pieces: Ints
    features: Floats
    earlier: Ints  # each one's place among the earlier grasps, or -1

    @cached_property
    def chances(self) -> Floats:
        return chances(GRASP_SCORER, self.features) if len(self.features) else np.zeros(0)

    @property
    def preference(self) -> Floats:
        """An arm reaches most easily from above."""
        return _LEVEL_APPROACH - (1 - _LEVEL_APPROACH) * self.frames[:, 2, 2]

    def grasp(self, row: int, score: float, part: str | None) -> Grasp:
        """In the input's frame."""
        _, y, z = self.frames[row]
        # The gripper is the same when turned over, so one pose is chosen: x up, or else to the camera.
        y = y * np.copysign(1, cross(y, z) @ (0.5, 0.1, 1))
        position = (self.tips[row] - z * self.gripper.tip) @ self.site.axes + self.site.origin
        turn = quaternion_of((np.array([cross(y, z), y, z]) @ self.site.axes).T)
        return Grasp(
            tuple(position.tolist()), turn, float(self.widths[row]), score, float(self.chances[row]), part
        )


def candidates(site: Site, gripper: Gripper, liked: Floats, previous: Sequence[Grasp] = ()) -> Candidates:
    """`liked` is by piece. Each of the `previous` is judged again, in a map of its own."""
    sharp = subsample(site.points.T[site.sharp], _SHARP_POINTS)
    seeds, (places, old_frames, old_tips) = _seeds(site, liked, sharp), _earlier(site, gripper, previous)
    nothing = Candidates(
        site, gripper, old_frames[:0], old_tips[:0], np.zeros(0), places[:0], np.zeros(0), places[:0]
    )
    if not len(seeds):
        return nothing
    fresh = orientations(site, gripper)
    maps = HeightMaps(site, gripper, np.r_[fresh, old_frames], np.r_[np.zeros((len(fresh), 3)), old_tips])
    widths = np.minimum([previous[place].width for place in places.tolist()], gripper.opening)
    found = propose(site, gripper, maps, len(fresh), seeds).with_origins(
        len(fresh) + np.arange(len(places)), widths
    )
    if not len(found.maps):
        return nothing
    frames, tips = maps.frames[found.maps], found.tips(maps)
    features, pieces, closes = measure(site, gripper, maps, found)
    rows = np.flatnonzero(closes & (liked[pieces] > 0))
    if len(sharp):
        rows = rows[_keeps_away(sharp, gripper, frames[rows], tips[rows], found.width[rows])]
    earlier = np.r_[np.full(len(tips) - len(places), -1), places]
    return Candidates(
        site,
        gripper,
        frames[rows],
        tips[rows],
        found.width[rows],
        pieces[rows],
        features[rows],
        earlier[rows],
    )


def _earlier(site: Site, gripper: Gripper, previous: Sequence[Grasp]) -> tuple[Ints, Floats, Floats]:
    """Those that are still by the object: their places in `previous`, their frames and their tips."""
    poses = np.reshape([matrix_of(each.position, each.quaternion) for each in previous], (-1, 4, 4))
    frames = (site.axes @ poses[:, :3, :3]).transpose(0, 2, 1)
    tips = (poses[:, :3, 3] - site.origin) @ site.axes.T + frames[:, 2] * gripper.tip
    places = np.flatnonzero((np.abs(tips) < np.minimum(site.sides / 2, LARGEST) + gripper.reach).all(axis=1))
    return places, frames[places], tips[places]


def _seeds(site: Site, liked: Floats, sharp: Floats) -> Ints:
    """A handle has few of the points, and gets more than its share."""
    likings = liked[site.pieces] * (site.pieces != UNLABELLED)
    if len(sharp):
        likings *= squared_distances(sharp, site.points.T).min(axis=0) > (_BLADE_DISTANCE * 0.8) ** 2
    seeds, best = np.flatnonzero(likings), np.flatnonzero(likings == 1)
    return np.r_[seeds, np.repeat(best, int(_HANDLE_SEEDS * len(seeds) / max(len(best), 1)))]


def _keeps_away(sharp: Floats, gripper: Gripper, frames: Floats, tips: Floats, widths: Floats) -> Mask:
    positions = tips - frames[:, 2] * gripper.tip
    local = frames @ sharp.T - frames @ positions[..., None]
    blocks = gripper.blocks(widths, _BLADE_MARGIN)
    low, high = blocks[:, 1, 0, :, None], blocks[:, 2, 1, :, None]
    is_near = ((local < high) & (local > low - [[0], [0], [gripper.reach]])).all(axis=1)
    return ~(is_near | (np.square(local).sum(axis=1) < _BLADE_DISTANCE**2)).any(axis=1)
