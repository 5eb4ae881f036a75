"""What the scorer knows of a grasp. It must be trained again when this changes."""

from itertools import product
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.geometry.vectors import cross
from dcc_perception.grasping.gripper import Gripper
from dcc_perception.grasping.height_maps import FINGER_ROWS, SIDES, UNIT, WALL, HeightMaps
from dcc_perception.grasping.search import Proposals
from dcc_perception.grasping.site import UNLABELLED, Site

_ROWS = np.arange(-2, 3)
_WALL = [1, 2, 3, 4, 6, WALL]  # columns inwards from the one before the first touch, which is the second
_SLIGHTEST = 0.0005  # metres of the object past the fingertips
# Where it matters whether the camera saw empty space: x in breadths of a finger, y in half openings and then
# in thicknesses of a finger, and z in lengths of a finger from its tip.
_PROBES = np.array(
    [
        *((x, side, side * 0.1, -z) for side, x, z in product((-1, 1), (-0.5, 0.5), (0, 0.35, 0.8))),
        *((0, side, side, -z) for side, z in product((-1, 1), (0, 0.5))),
        *((0, y, 0, z) for y, z in product((-0.6, 0, 0.6), (0.25, -0.1, -0.45))),
    ],
    np.float32,
)
_PIXELS, _FINEST_PIXEL = 160, 0.003
_NEARLY_UP = np.array([0, 0.01, 1])


class Measured(NamedTuple):
    features: Floats  # [grasps, features], each about 1 in size
    pieces: Ints  # that the fingers touch; the larger, if each touches another
    closes: Mask  # whether any of the object lies between the fingers


def measure(gripper: Gripper, maps: HeightMaps, found: Proposals, frames: Floats, tips: Floats) -> Measured:
    """`frames` and `tips` are the proposals' own, each in its site's frame."""

    def of_each(by_map: Floats) -> Floats:
        return by_map.T.take(found.maps, axis=1)

    sites, owner = maps.sites, maps.site[found.maps]
    walls, play, pieces, closes = _walls(maps, found)
    thickness = (found.width - play.sum(axis=0)).clip(0)
    places = np.array([found.x, found.y, -found.level])
    to_middle = -places - of_each(np.einsum("ijk,ik->ij", maps.frames, maps.origins))
    sides = np.array([site.sides for site in sites])[maps.site]
    half = of_each(np.einsum("ijk,ik->ij", np.abs(maps.frames), sides) / 2)
    lengths = [
        *play,
        thickness,
        maps.above_floor[found.maps] + (places * of_each(maps.floor_normals)).sum(axis=0),
        np.hypot(tips[:, 0], tips[:, 1]),
        tips[:, 2],
        *to_middle,
        *to_middle + of_each(maps.along([site.points.mean(axis=1) for site in sites])),
        *half,
        *(found.width / 2 - half[1] - SIDES * to_middle[1]),
    ]
    shared = np.array([_shared(site, gripper, maps) for site in sites], np.float32)
    ends = owner.searchsorted(np.arange(len(sites) + 1)).tolist()
    hidden = [
        _hidden_depths(site, gripper, frames[own], tips[own], found.width[own])
        for site, own in zip(sites, map(slice, ends, ends[1:]), strict=True)
    ]
    columns = [
        _soft(np.array(lengths, np.float32), 0.04),
        of_each(maps.frames[:, :, 2]),
        of_each(maps.sights),
        shared.T.take(owner, axis=1),
        _soft(walls.clip(-0.012, gripper.reach + 0.01), 0.02),
        _soft(np.hstack(hidden).clip(-0.015, 0.12), 0.03),
    ]
    return Measured(np.concatenate(columns, dtype=np.float32).T, pieces, closes)


def _shared(site: Site, gripper: Gripper, maps: HeightMaps) -> list[float]:
    """By all the grasps of a site."""
    return [
        *np.log(site.sides + 0.005) + 2.5,
        *(site.distance, site.table_known, site.upright, not site.distance),
        *(np.log(site.dense.shape[1]) / 4, site.spacing * 200, _roughness(site), maps.column * 400),
        *(gripper.finger_breadth * 50, gripper.finger_thickness * 50, gripper.reach * 20),
    ]


def _soft(lengths: Floats, usual: float) -> Floats:
    """A millimetre matters most near zero."""
    return lengths / np.sqrt((np.abs(lengths) + usual / 4) * usual)


def _walls(maps: HeightMaps, found: Proposals) -> tuple[Floats, Floats, Ints, Mask]:
    """How the object rises from where each finger first meets it, and how far that finger goes."""
    most, level = maps.opening, ((found.level + _SLIGHTEST) / UNIT).astype(np.int16)
    starts = maps.cells(found.maps, found.x, found.y + SIDES * found.width / 2)
    runs = [
        maps.highest(maps.own, found.maps, own, FINGER_ROWS // 2, most + 1)
        for own in (starts[0], starts[1] - most)
    ]
    inwards = np.array([runs[0], runs[1][:, ::-1]])
    steps = (inwards > level[:, None]).argmax(axis=2)
    touched = np.take_along_axis(inwards, steps[..., None], axis=2)[..., 0]
    closes = (touched > level).all(axis=0) & (steps.sum(axis=0) <= starts[1] - starts[0])
    across = np.arange(-2, WALL - 1)[:, None, None, None] + steps[:, None]
    heights = maps.own.take(
        starts[:, None] - SIDES[..., None] * across + _ROWS[:, None] * maps.strides[found.maps]
    )
    for step in range(1, len(heights)):
        np.maximum(heights[step], heights[step - 1], out=heights[step])
    walls = np.concatenate(np.concatenate(heights[_WALL])) * np.float32(UNIT) - found.level.astype(np.float32)
    return walls, (steps - 0.5) * maps.column, (touched & UNLABELLED).min(axis=0), closes


def _hidden_depths(site: Site, gripper: Gripper, frames: Floats, tips: Floats, widths: Floats) -> Floats:
    """How far each probe lies behind the surface that the camera saw: `[probes, grasps]`."""
    if not site.distance:
        return np.zeros((len(_PROBES), len(tips)), np.float32)
    across = cross(site.sight, _NEARLY_UP)
    across /= np.linalg.norm(across)
    turn = np.array([across, cross(across, site.sight), -site.sight], np.float32)
    pixel = max(_FINEST_PIXEL, 0.5 * site.spacing)

    def projected(x: Floats, y: Floats, z: Floats) -> Ints:
        scale = np.float32(site.distance / pixel) / np.maximum(z + np.float32(site.distance), 0.01)
        row, column = ((each * scale + _PIXELS / 2).clip(0, _PIXELS - 1).astype(np.int32) for each in (x, y))
        return row * _PIXELS + column

    seen, depths = turn @ site.dense, np.ones(_PIXELS**2, np.float32)
    depths[projected(*seen)] = seen[2]
    # A cell that no point fell in, among others, is no hole.
    depths = np.where(depths < 1, depths, _closed(depths.reshape(_PIXELS, -1)).ravel())
    axes = (frames @ turn.T).astype(np.float32).transpose(2, 1, 0)  # [camera's axis, gripper's axis, grasps]
    steps = [
        axes[:, 0] * gripper.finger_breadth,
        axes[:, 1] * widths / 2,
        axes[:, 1] * gripper.finger_thickness,
        axes[:, 2] * gripper.reach,
    ]
    probes = (
        _PROBES @ np.stack(steps, axis=1).astype(np.float32) + (turn @ tips.T).astype(np.float32)[:, None]
    )
    return probes[2] - depths.take(projected(*probes))


def _closed(depths: Floats) -> Floats:
    padded = np.ones((_PIXELS + 2, _PIXELS + 2), np.float32)
    padded[1:-1, 1:-1] = depths
    return np.minimum(
        np.maximum(padded[:-2, 1:-1], padded[2:, 1:-1]), np.maximum(padded[1:-1, :-2], padded[1:-1, 2:])
    )


def _roughness(site: Site) -> float:
    """A camera's points come in rows, so most lie close to the middle of their two neighbours."""
    bends = np.abs(np.diff(site.sight @ site.dense[:, : 2**11], 2))
    return float(np.log(np.sort(bends)[len(bends) // 2] + 1e-4) + 7) if len(bends) else 0.0
