"""Where the camera stands, and what a perfect one would see from there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats
from training.shapes.mesh import rotation
from training.shapes.shape import Dice
from training.worlds.rays import Caster, Hits
from training.worlds.world import Kind, World, pose_of

NEAREST, FURTHEST = 0.2, 2.5  # metres, from the camera to what it aims at
_HORIZON = 20.0
_TRIES = 12


@dataclass(frozen=True)
class Sight:
    intrinsics: Floats  # [3, 3]
    pose: Floats  # [4, 4], from the optical frame to the world
    depth: Floats  # [rows, columns], along the optical axis; infinite where there is nothing
    rays: Floats  # [pixels, 3], in the world, for one metre of depth
    points: Floats  # [pixels, 3], in the world
    hits: Hits


def draw_intrinsics(dice: Dice, size: tuple[int, int]) -> Floats:
    """From 32° to 95° across, and most often about 60°."""
    rows, columns = size
    focal = columns * (dice(0.7, 1) if dice.chance(0.65) else dice.log(0.46, 1.75))
    x, y = ((side - 1) / 2 + dice.gauss(0, side * 0.015) for side in (columns, rows))
    return np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])


def camera_pose(
    target: ArrayLike, heading: float, elevation: float, distance: float, roll: float = 0
) -> Floats:
    """Degrees; at a heading of 0 it looks along y."""
    turn = rotation("z", heading) @ rotation("x", -90 - elevation) @ rotation("z", roll)
    return pose_of(turn, np.asarray(target) - turn[:, 2] * distance)


def draw_pose(world: World, caster: Caster, zoom: float, dice: Dice) -> Floats:
    """A pose from which most objects show. `zoom` is the focal length in image widths."""
    site = world.site
    centres = np.array([body.vertices.mean(axis=0) for body in world.objects] or [np.zeros(3)])
    span = max(np.ptp(centres, axis=0).max() + 0.2, 0.3)
    is_object = np.array([body.kind == Kind.OBJECT for body in world.bodies] + [False])
    tried = []
    for _ in range(_TRIES):
        target = centres.mean(axis=0) + dice.numpy().normal(size=3) * span * (0.15, 0.15, 0.05)
        distance = span * zoom * (dice.log(0.9, 1.8) if dice.chance(0.88) else dice.log(0.7, 4))
        if world.arrangement == "strewn":
            distance *= dice(0.55, 0.9)  # The picture's edge then cuts through some.
        low, high = site.elevations
        elevation = (
            dice.triangular(low, high, (2 * low + high) / 3) if dice.chance(0.75) else high - dice(0, 15)
        )
        heading = dice.gauss(0, 20) if site.from_front else dice.choice([dice.gauss(0, 35), dice(0, 360)])
        roll = dice.gauss(0, 4) if dice.chance(0.75) else dice(0, 360)
        pose = camera_pose(target, heading, elevation, np.clip(distance + 0.1, NEAREST, FURTHEST), roll)
        eye = pose[:3, 3]
        hits = caster.cast(eye, centres - eye)
        shown = np.mean((is_object[hits.body] | (hits.distance > 0.97)) & (hits.distance > 0.5))
        tried.append((shown, pose))
        if shown > 0.7:
            break
    return max(tried, key=lambda pair: pair[0])[1]


def look(caster: Caster, intrinsics: Floats, pose: Floats, size: tuple[int, int]) -> Sight:
    to_world = (pose[:3, :3] @ np.linalg.inv(intrinsics)).astype(np.float32)
    pixels = np.ones((3, size[0] * size[1]), np.float32)
    pixels[1::-1] = np.indices(size).reshape(2, -1)
    rays, eye = pixels.T @ to_world.T, pose[:3, 3].astype(np.float32)
    hits = caster.cast(eye, rays)
    points = eye + rays * np.minimum(hits.distance, _HORIZON)[:, None]
    return Sight(intrinsics, pose, hits.distance.reshape(size), rays, points, hits)
