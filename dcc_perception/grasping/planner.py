"""A recognition in, the same with its grasps out. Shape finds them; parts only rank and forbid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import cos, radians
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.blas import one_blas_thread
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import as_points, as_vector, valid_rows
from dcc_perception.geometry.regions import Plane
from dcc_perception.grasping.candidates import Candidates, Query, candidates
from dcc_perception.grasping.gripper import Gripper, GripperSource, load_gripper
from dcc_perception.grasping.obstacles import MOST_POINTS, Clearance, Obstacles
from dcc_perception.grasping.parts import forbidden_points, graspable, is_hand, is_liftable, likings
from dcc_perception.grasping.site import UNLABELLED, Site, site_of
from dcc_perception.results import DEFAULT_MIN_GRASP_CHANCE, Grasp, NoGrasp, Offer, Recognition

MOST_PER_PART = 3
_MIGHT_HOLD = 0.5  # of `min_chance`
_MUCH_BETTER, _NOISE = 0.15, 0.08  # in a score or a chance
_CHECKED, _ROUNDS = 5, 4  # of each part's, at once; and how often
_APART, _TURNED = 0.012, cos(radians(25))


class Surroundings(NamedTuple):
    clearance: Clearance
    table: Plane | None


class Request(NamedTuple):
    """One object that wants grasps."""

    result: Recognition
    points: Floats
    surroundings: Surroundings
    previous: Sequence[Grasp] = ()  # those that still hold are kept as they were


@one_blas_thread()
def with_grasps(
    recognition: Recognition,
    points: ArrayLike,
    up: ArrayLike | None = None,
    viewpoint: ArrayLike | None = None,
    *,
    gripper: GripperSource = "",
    gripper_width: float | None = None,
    min_grasp_chance: float = DEFAULT_MIN_GRASP_CHANCE,
    neighbours: ArrayLike | None = None,
    table: tuple[Floats, float] | None = None,
    previous: Sequence[Grasp] = (),
) -> Recognition:
    """Adds grasps to the object that was recognised in `points`. Everything is in one frame, in metres.

    `neighbours` are the points of everything else. `table` is a plane's upward unit normal and the
    origin's height above it. `previous` are its last grasps: those that still hold are kept as they were.
    """
    planner = Planner(load_gripper(gripper, gripper_width), min_grasp_chance)
    surroundings = around(points, up, viewpoint, neighbours, table)
    return planner.plan([Request(recognition, as_points(points), surroundings, previous)])[0]


def around(
    points: ArrayLike,
    up: ArrayLike | None,
    viewpoint: ArrayLike | None,
    neighbours: ArrayLike | None = None,
    table: tuple[Floats, float] | None = None,
) -> Surroundings:
    """Of an object that comes as a cloud."""
    own, others = as_points(points), as_points([] if neighbours is None else neighbours)
    own, others = (each[valid_rows(each)] for each in (own[:: 1 + len(own) // MOST_POINTS], others))
    owners = np.repeat([0, 1], [len(own), len(others)])
    gravity, camera = as_vector(up, "up"), as_vector(viewpoint, "viewpoint")
    obstacles = Obstacles(np.concatenate([own, others]).T, owners, camera, gravity)
    return Surroundings(Clearance(obstacles, 0, None), table and Plane(*table))


def rested(result: Recognition, table: Plane | None) -> Recognition:
    box = result.whole_box
    return replace(result, whole_box=box.rested_on(table)) if box and table else result


def sites(
    result: Recognition, points: Floats, surroundings: Surroundings
) -> Iterator[tuple[Site, list[int]]]:
    """The whole object; or each part that is made to be held, of one too large to lift. Also their pieces."""
    if not result.whole_box or not result.parts or is_hand(result):
        return
    pieces = np.full(len(points), UNLABELLED, np.int16)
    valid = slice(None) if result.points == len(points) else valid_rows(points)
    forbidden = forbidden_points(result, points, surroundings.clearance.obstacles.up)[valid]
    held = graspable(result)
    every = sorted(sorted(range(len(result.parts)), key=lambda row: row not in held)[:UNLABELLED])
    wholes = (
        [(result.whole_box, every)]
        if is_liftable(result)
        else [(result.parts[row].box, [row]) for row in held]
    )
    for box, rows in wholes[:UNLABELLED]:
        pieces[:] = UNLABELLED
        for piece, row in enumerate(rows):
            pieces[result.parts[row].rows] = piece
        if site := site_of(points[valid], pieces[valid], forbidden, box, *surroundings):
            yield site, rows


@dataclass(frozen=True)
class Planner:
    gripper: Gripper = Gripper()
    min_chance: float = DEFAULT_MIN_GRASP_CHANCE

    def __post_init__(self) -> None:
        if not 0 <= self.min_chance <= 1:
            raise DccError(f"min_grasp_chance must be from 0 to 1, not {self.min_chance}")

    def plan(self, requests: Sequence[Request]) -> list[Recognition]:
        """Each result with its grasps. The objects are searched together."""
        requests = [each._replace(result=rested(each.result, each.surroundings.table)) for each in requests]
        places = [[*sites(result, points, nearby)] for result, points, nearby, _ in requests]
        queries = [
            Query(site, likings(request.result, rows), request.previous)
            for request, own in zip(requests, places, strict=True)
            for site, rows in own
        ]
        found = iter(candidates(queries, self.gripper))
        return [
            self._offered(request, [(next(found), rows) for _, rows in own])
            for request, own in zip(requests, places, strict=True)
        ]

    def _offered(self, request: Request, searches: Sequence[tuple[Candidates, list[int]]]) -> Recognition:
        """`searches` has each site's candidates, and the parts that are its pieces."""
        result, _, surroundings, previous = request
        if not result.parts or is_hand(result):
            return result.without_grasps("blocked" if result.parts else "unsure")
        chosen: list[tuple[int, Grasp]] = []
        reason: NoGrasp | None = "too wide"
        for found, rows in searches:
            liked = likings(result, rows)
            names = [result.parts[row].name if result.has_named_parts else None for row in rows]
            own = self._clear(found, liked, [*names, *[None] * UNLABELLED], previous, surroundings.clearance)
            chosen += [(rows[piece] if piece < len(rows) else -1, grasp) for piece, grasp in own]
            if is_liftable(result):
                reason = None if own else self._why_none(found, liked)
        held = graspable(result)
        parts = [
            replace(part, grasps=tuple(grasp for own, grasp in chosen if own == row and row in held))
            for row, part in enumerate(result.parts)
        ]
        offer = Offer(() if reason else tuple(grasp for _, grasp in chosen), reason)
        return replace(result, parts=tuple(parts), offer=offer)

    def _clear(
        self,
        found: Candidates,
        liked: Floats,
        names: Sequence[str | None],
        previous: Sequence[Grasp],
        clearance: Clearance,
    ) -> list[tuple[int, Grasp]]:
        """The best few of each piece that touch none of the frame's points, best first."""
        chances, is_earlier = found.chances.astype(float), found.earlier >= 0
        scores, earlier = chances * liked[found.pieces] * found.preference, found.earlier[is_earlier]
        chances[is_earlier] = _steadied(chances[is_earlier], [previous[row].chance for row in earlier])
        scores[is_earlier] = _steadied(scores[is_earlier], [previous[row].score for row in earlier])
        waiting = chances >= self.min_chance
        # A fresh grasp passes one that is kept only if it is much better, or noise would reorder them.
        order = np.argsort(-scores - _MUCH_BETTER * is_earlier, kind="stable")
        chosen: list[tuple[int, Grasp]] = []
        for _ in range(_ROUNDS):
            if not (rows := _distinct(found, order, waiting, [row for row, _ in chosen])):
                break
            grasps = [
                replace(previous[found.earlier[row]], score=float(scores[row]), chance=float(chances[row]))
                if is_earlier[row]
                else found.grasp(row, float(scores[row]), names[found.pieces[row]])
                for row in rows
            ]
            chosen += compress(zip(rows, grasps, strict=True), clearance.allows(grasps, self.gripper))
            waiting[rows] = False
        # A handle that has only now come into reach is no such rival.
        best_kept = max((liked[found.pieces[row]] for row, _ in chosen if is_earlier[row]), default=0)
        merits = scores + _MUCH_BETTER * (is_earlier | (liked[found.pieces] > best_kept))
        ranked = list[tuple[int, Grasp]]()
        for row, grasp in sorted(chosen, key=lambda pair: -merits[pair[0]]):
            piece, most = int(found.pieces[row]), ranked[-1][1].score if ranked else 1
            if sum(own == piece for own, _ in ranked) < MOST_PER_PART:
                ranked.append((piece, grasp if grasp.score <= most else replace(grasp, score=most)))
        return ranked

    def _why_none(self, found: Candidates, liked: Floats) -> NoGrasp:
        site = found.site
        if (found.chances >= self.min_chance).any():
            return "blocked"
        if site.sharp.any():
            return "sharp"
        alone = candidates([Query(site.alone(), liked)], self.gripper) if site.others.size else []
        if any((each.chances >= self.min_chance).any() for each in alone):
            return "blocked"
        might_hold = (found.chances >= _MIGHT_HOLD * self.min_chance).any()
        return "too wide" if site.sides[:2].min() > self.gripper.opening and not might_hold else "unsure"


def _steadied(new: Floats, old: Sequence[float]) -> Floats:
    """A kept grasp's figures change only by more than noise."""
    return np.where(np.abs(new - old) < _NOISE, old, new)


def _distinct(found: Candidates, order: Ints, waiting: Mask, chosen: Sequence[int]) -> list[int]:
    """The next few of each piece that still lacks some, unlike each other and the `chosen`."""

    def unlike(rows: Ints, row: int) -> Ints:
        is_near = np.square(found.tips[rows] - found.tips[row]).sum(axis=1) < _APART**2
        is_parallel = (
            np.abs((found.frames[rows, 1:] * found.frames[row, 1:]).sum(axis=2)).min(axis=1) > _TURNED
        )
        return rows[~(is_near & is_parallel)]

    picked, order = list[int](), order[waiting[order]]
    for piece in np.unique(found.pieces[order]).tolist():
        rows, own = order[found.pieces[order] == piece], [row for row in chosen if found.pieces[row] == piece]
        if len(own) < MOST_PER_PART:
            for row in own:
                rows = unlike(rows, row)
            for _ in range(_CHECKED):
                if len(rows):
                    picked.append(int(rows[0]))
                    rows = unlike(rows, rows[0])
    return picked
