"""The grasps that one site allows, each with the chance that it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.points import squared_distances
from dcc_perception.geometry.poses import matrix_of, quaternion_of
from dcc_perception.geometry.vectors import cross
from dcc_perception.grasping.features import measure
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.grasping.height_maps import HeightMaps, orientations
from dcc_perception.grasping.search import propose, seeds_among
from dcc_perception.grasping.site import LARGEST, UNLABELLED, Site
from dcc_perception.model.perceptron import chances
from dcc_perception.resources import GRASP_SCORER
from dcc_perception.results import Grasp

_BLADE_MARGIN = 0.012  # round the fingers
_BLADE_DISTANCE = 0.05  # from the grasp itself: a scan does not show just where a handle ends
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

    @classmethod
    def none(cls, site: Site, gripper: Gripper) -> "Candidates":
        floats, ints = np.zeros((0, 3, 3)), np.zeros(0, int)
        return cls(site, gripper, floats, floats[:, 0], floats[:, 0, 0], ints, floats[:, 0], ints)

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


class Query(NamedTuple):
    site: Site
    liked: Floats  # by piece
    previous: Sequence[Grasp] = ()  # each is judged again, in a map of its own


def candidates(queries: Sequence[Query], gripper: Gripper) -> list[Candidates]:
    """The sites are searched together, as one array, and none has a say in another's."""
    seeds = [_seeds(query.site, query.liked) for query in queries]
    wanted = [query for query, own in zip(queries, seeds, strict=True) if len(own)]
    found = iter(_searched(wanted, [own for own in seeds if len(own)], gripper) if wanted else ())
    return [
        next(found) if len(own) else Candidates.none(query.site, gripper)
        for query, own in zip(queries, seeds, strict=True)
    ]


def _searched(queries: Sequence[Query], seeds: Sequence[Floats], gripper: Gripper) -> Iterator[Candidates]:
    frames, origins, places, widths, starts = [], [], [], [], []
    for (site, _, previous), own in zip(queries, seeds, strict=True):
        fresh, (old, old_frames, old_tips) = orientations(site, gripper), _earlier(site, gripper, previous)
        frames.append(np.concatenate([fresh, old_frames]))
        origins.append(np.concatenate([np.zeros((len(fresh), 3)), old_tips]))
        places += [-1] * len(fresh) + old
        widths += [min(previous[place].width, gripper.opening) for place in old]
        starts.append(seeds_among(own, len(fresh)))
    maps, earlier = HeightMaps([query.site for query in queries], gripper, frames, origins), np.array(places)
    found = propose(gripper, maps, np.flatnonzero(earlier < 0), starts)
    found = found.with_origins(np.flatnonzero(earlier >= 0), np.array(widths))
    turns, tips, owner = maps.frames[found.maps], found.tips(maps), maps.site[found.maps]
    features, pieces, closes = measure(gripper, maps, found, turns, tips)
    for number, (site, liked, _) in enumerate(queries):
        rows = np.flatnonzero(closes & (owner == number) & (liked[pieces] > 0))
        if len(site.edge):
            rows = rows[_keeps_away(site.edge, gripper, turns[rows], tips[rows], found.width[rows])]
        grasps = turns[rows], tips[rows], found.width[rows], pieces[rows], features[rows]
        yield Candidates(site, gripper, *grasps, earlier[found.maps[rows]])


def _earlier(site: Site, gripper: Gripper, previous: Sequence[Grasp]) -> tuple[list[int], Floats, Floats]:
    """Those that are still by the object: their places in `previous`, their frames and their tips."""
    poses = np.reshape([matrix_of(each.position, each.quaternion) for each in previous], (-1, 4, 4))
    frames = (site.axes @ poses[:, :3, :3]).transpose(0, 2, 1)
    tips = (poses[:, :3, 3] - site.origin) @ site.axes.T + frames[:, 2] * gripper.tip
    places = np.flatnonzero((np.abs(tips) < np.minimum(site.sides / 2, LARGEST) + gripper.reach).all(axis=1))
    return places.tolist(), frames[places], tips[places]


def _seeds(site: Site, liked: Floats) -> Floats:
    """The points that may be held. A handle has few, and gets more than its share."""
    likings = liked[site.pieces] * (site.pieces != UNLABELLED)
    if len(site.edge):
        likings *= squared_distances(site.edge, site.points.T).min(axis=0) > (_BLADE_DISTANCE * 0.8) ** 2
    seeds, best = np.flatnonzero(likings), np.flatnonzero(likings == 1)
    return site.points.T[
        np.append(seeds, np.repeat(best, int(_HANDLE_SEEDS * len(seeds) / max(len(best), 1))))
    ]


def _keeps_away(sharp: Floats, gripper: Gripper, frames: Floats, tips: Floats, widths: Floats) -> Mask:
    positions = tips - frames[:, 2] * gripper.tip
    local = frames @ sharp.T - frames @ positions[..., None]
    blocks = gripper.blocks(widths, _BLADE_MARGIN)
    low, high = blocks[:, 1, 0, :, None], blocks[:, 2, 1, :, None]
    is_near = ((local < high) & (local > low - [[0], [0], [gripper.reach]])).all(axis=1)
    return ~(is_near | (np.square(local).sum(axis=1) < _BLADE_DISTANCE**2)).any(axis=1)
