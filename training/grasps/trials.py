"""The search's own candidates in generated scenes, each with what the oracle makes of it."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError, Notices
from dcc_perception.geometry.poses import moved
from dcc_perception.geometry.vectors import UP
from dcc_perception.grasping.candidates import Candidates, Query, candidates
from dcc_perception.grasping.frame_planner import FramePlanner
from dcc_perception.grasping.gripper import PRESETS, Gripper
from dcc_perception.grasping.parts import likings
from dcc_perception.grasping.planner import Planner, Surroundings, around, rested, sites
from dcc_perception.inputs.arrays import ArrayReader
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import Recognition
from dcc_perception.segmentation.segmenter import Segmenter
from training.camera import Camera, sample_surface
from training.fronts import FRONT_ODDS
from training.grasps.oracle import GraspOracle
from training.physics.camera import INTRINSICS, render
from training.shapes import BUILDERS
from training.shapes.mesh import box
from training.shapes.shape import Dice
from training.worlds import Body, Kind, generate_world, views_of
from training.worlds.sight import camera_pose
from training.worlds.things import draw_object
from training.worlds.world import scenery

_SIZE, _MOST_OBJECTS, _LONE_OBJECTS = (480, 640), 14, 5
_ARRANGEMENTS = {
    "spaced": 2,
    "strewn": 1.5,
    "crowded": 5,
    "stacked": 2,
    "piled": 5,
    "small_parts": 2,
    "apart": 2,
}
_GROUND = scenery("table", box(9, 9, 0.01).at(z=-0.01))
_QUIET = Notices(lambda _: None)


class Trial(NamedTuple):
    found: Candidates
    oracle: GraspOracle
    to_world: Floats

    def chances(self, rows: Ints) -> Floats:
        found, site = self.found, self.found.site
        frames = found.frames[rows] @ site.axes @ self.to_world[:3, :3].T
        tips = moved(found.tips[rows] @ site.axes + site.origin, self.to_world)
        return self.oracle.chances(
            found.gripper, frames, tips - frames[:, 2] * found.gripper.tip, found.widths[rows]
        )


class _LabelledFrame(NamedTuple):
    bodies: list[Body]
    depth: Floats
    intrinsics: Floats
    colour: Ints
    ids: Ints
    pose: Floats


def trials(recognizer: Recognizer, dice: Dice) -> Iterator[Trial]:
    """Those of one scene, with one gripper."""
    gripper, kind = _gripper(dice), dice.pick(camera=9, clean=8, front=1.2, cloud=3)
    if kind == "cloud":
        for _ in range(_LONE_OBJECTS):
            yield from _of_a_cloud(recognizer, gripper, dice)
        return
    seen = {"camera": _through_a_camera, "clean": _clean, "front": _front}[kind](dice)
    mask = seen.ids if kind == "front" or dice.chance(0.25) else None
    try:
        frame = ArrayReader(None, _QUIET).read(
            seen.depth, seen.intrinsics, 1, seen.colour, mask, seen.pose, None, 0
        )
    except DccError:  # The camera stands inside something.
        return
    segments, supports = Segmenter((0,), _QUIET, "cpu", 1).segments(frame)
    planner, oracle = (
        FramePlanner(frame, segments, supports, Planner(gripper), _QUIET),
        GraspOracle(seen.bodies),
    )
    for segment in dice.sample(segments, min(len(segments), _MOST_OBJECTS)):
        result = recognizer.recognize(segment.points, frame.pose.up, frame.pose.viewpoint)
        if result.parts:
            for found in _searched(result, segment.points, planner.surroundings(segment, result), gripper):
                yield Trial(found, oracle, seen.pose)


def _searched(
    result: Recognition, points: Floats, surroundings: Surroundings, gripper: Gripper
) -> Iterator[Candidates]:
    """What may be a blade is searched too: it shows best how flat things hold."""
    for site, rows in sites(rested(result, surroundings.table), points, surroundings):
        blunt = replace(site, sharp=np.zeros_like(site.sharp))
        (found,) = candidates([Query(blunt, likings(result, rows))], gripper)
        if len(found.tips):
            yield found


def _gripper(dice: Dice) -> Gripper:
    usual = PRESETS[dice.pick(default=7, franka_hand=1.5, robotiq_2f85=1.5)]
    if dice.chance(0.8):
        return usual
    varied = Gripper(*(measure * dice.log(0.6, 1.6) for measure in astuple(usual)))
    return replace(varied, opening=dice.log(0.035, 0.16))


def _through_a_camera(dice: Dice) -> _LabelledFrame:
    site = dice.pick(table=7, bin=2, shelf=0.7)
    world = generate_world(dice, site, dice.pick(**_ARRANGEMENTS) if site == "table" else None)
    (view,) = islice(views_of(world, dice, _SIZE), 1)
    ids = np.where(view.kind == Kind.OBJECT, view.instance + 1, 0)
    return _LabelledFrame(view.bodies, view.depth, view.intrinsics, view.colour, ids, view.pose)


def _clean(dice: Dice) -> _LabelledFrame:
    """From a robot's wrist, with plain noise."""
    objects = generate_world(dice, "table", dice.pick(**_ARRANGEMENTS)).objects or [
        draw_object(dice, "stock", 0.3)
    ]
    target = dice.choice(objects).vertices.mean(axis=0) * (0.7, 0.7, 0.5)
    return _rendered(
        objects, camera_pose(target, dice(0, 360), dice.triangular(25, 90, 45), dice(0.4, 0.9)), dice
    )


def _front(dice: Dice) -> _LabelledFrame:
    name = dice.pick(**FRONT_ODDS)
    body = Body(name, Kind.OBJECT, BUILDERS[name](dice).grounded())
    target = 0, body.vertices[:, 1].min(), body.vertices[:, 2].max() / 2
    return _rendered([body], camera_pose(target, dice(-40, 40), dice(0, 40), dice(0.6, 1.6)), dice)


def _rendered(objects: list[Body], pose: Floats, dice: Dice) -> _LabelledFrame:
    shapes = [body.shape.transformed(body.pose[:3, :3], body.pose[:3, 3]) for body in objects]
    frame = render(shapes, pose, dice.numpy(), dice.log(0.0003, 0.003))
    return _LabelledFrame([*objects, _GROUND], frame.depth / 1000, INTRINSICS, frame.colour, frame.ids, pose)


def _of_a_cloud(recognizer: Recognizer, gripper: Gripper, dice: Dice) -> Iterator[Trial]:
    """One object's points alone, perhaps from all sides, and perhaps with no gravity or viewpoint."""
    body = draw_object(dice, dice.pick(household=3, desk=1, vessels=1, jointed=1), 0.45)
    camera = Camera(body.shape, dice)
    scan = (
        sample_surface(body.shape, dice, 4096)
        if dice.chance(0.15)
        else camera.scan(camera.random_viewpoint(), bleed=False)
    )
    seen = scan.points, UP if dice.chance(0.75) else None, scan.viewpoint if dice.chance(0.6) else None
    if (result := recognizer.recognize(*seen)).parts:
        table = (UP, 0.0) if dice.chance(0.25) else None
        for found in _searched(result, scan.points, around(*seen, table=table), gripper):
            yield Trial(found, GraspOracle([body, _GROUND]), np.eye(4))
