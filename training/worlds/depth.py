"""What a depth camera makes of a whole scene.

These are the faults of `training.camera.sensor`, which knows one object before a plain backdrop. Here they
grow with each pixel's own depth, and every body returns the light in its own way.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints, Mask
from training.camera import sensor
from training.camera import sight as lone
from training.camera.sight import Noise
from training.shapes.shape import PARTS, Dice
from training.worlds.sight import Sight
from training.worlds.world import Body, Kind

_REAL_COLUMNS = 640  # the faults' sizes are in the pixels of such a camera
_FAR = 8.0


def measure_depth(sight: Sight, bodies: Sequence[Body], dice: Dice) -> tuple[Floats, Ints]:
    """Metres, 0 where nothing returned; and for each pixel, the one whose surface it has measured."""
    style = dice.pick(projector=5.5, stereo=3.2, precise=1.5, simulator=1.1)
    detail = sight.depth.shape[1] / _REAL_COLUMNS
    rays, normals = sight.rays, sight.hits.normal
    facing = -np.einsum("ij,ij->i", rays, normals) / np.sqrt(np.einsum("ij,ij->i", rays, rays))
    exact = np.minimum(sight.depth, _FAR)
    source: Ints = np.arange(exact.size).reshape(exact.shape)
    if style == "simulator":
        grain = dice.numpy().standard_normal(exact.shape, np.float32) * dice.choice(
            [0, dice.log(0.0003, 0.003)]
        )
        depth = np.round(exact + grain * exact ** dice(0, 2), dice.choice([3, 4]))
        return np.where((exact < _FAR) & _in_frame(sight, dice), depth.clip(0), 0), source
    if style != "precise":
        source = _frayed(exact, source, detail, dice, coarse=style == "stereo" and dice.chance(0.6))
    depth = exact.take(source)
    kept = _returned(sight, bodies, depth, facing.take(source), source, dice, precise=style == "precise")
    depth = _noisy(_blurred(depth, style, detail, dice), style, detail, dice)
    if style != "precise" and dice.chance(0.3):
        depth, kept = _dazzled(depth, kept, dice)
    kept &= (depth > dice.choice([0.04, dice(0.07, 0.25)])) & (
        depth < dice.log(2.2, _FAR - 0.5) + np.median(depth[::8, ::8]) / 8
    )
    if dice.chance(0.06) and kept.any():
        # Some drivers fill every hole.
        nearest = ndimage.distance_transform_edt(~kept, return_distances=False, return_indices=True)
        filled = ndimage.uniform_filter(depth[tuple(nearest)], dice.choice([1, 3, 5]))
        return np.where(kept, depth, filled), source
    return np.where(kept & _in_frame(sight, dice), depth, 0), source


def _frayed(depth: Floats, pixels: Ints, detail: float, dice: Dice, *, coarse: bool) -> Ints:
    """Only jumps fray: the outline of a flat thing stays where its colour is."""
    whole = lone.Sight(depth, depth, pixels, depth, depth + _FAR, 1, 1, detail * 0.7)
    frayed = sensor.frayed(whole, dice, coarse=coarse)
    return np.where(np.abs(frayed.depth - depth) > 0.02 * depth, frayed.labels, pixels)


def _blurred(depth: Floats, style: str, detail: float, dice: Dice) -> Floats:
    """Corners are rounded and low things melt into their support. Some jumps leave flying pixels."""
    if style == "precise" and dice.chance(0.6):
        return depth
    if style != "precise" and dice.chance(0.75):
        # What is both low and narrow all but vanishes.
        relief = ndimage.grey_closing(depth, size=max(1, round(dice(5, 16) * detail))) - depth
        depth = depth + relief * (relief < depth * dice(0.01, 0.02)) * min(dice(0.4, 1.4), 1)
    sigma = detail * {"projector": dice(1.2, 3.6), "stereo": dice(2, 5.5), "precise": dice(0.8, 2)}[style]
    change = ndimage.gaussian_filter(depth, sigma, truncate=2) - depth
    limit = depth * dice.log(0.004, 0.03 if style == "stereo" else 0.012)
    if dice.chance(0.35 if style == "stereo" else 0.05):
        return depth + change.clip(-5 * limit, 5 * limit)
    return depth + change / (1 + np.square(np.square(change / limit)))


def _noisy(depth: Floats, style: str, detail: float, dice: Dice) -> Floats:
    """Ripple, grain and quantisation, which grow with depth."""
    noise, scale = Noise(depth.shape, dice), np.square(depth.clip(0.45, 3))
    ripple, wave = {
        "projector": (dice(0.0004, 0.002), dice(1.2, 3)),
        "stereo": (dice.log(0.0008, 0.005), dice(2.5, 8)),
        "precise": (dice.log(0.00003, 0.0005), dice(0.5, 3)),
    }[style]
    error = noise(wave * detail) * ripple + noise(0.2) * ripple * dice.log(0.05, 0.8)
    if style != "precise":
        error += noise(dice(5, 12)) * dice(0, 0.0012)
        # Depth is least sure beside a jump.
        jumps = np.abs(np.gradient(depth)).sum(axis=0).clip(max=0.02)
        error += noise(dice(0.8, 2)) * ndimage.uniform_filter(jumps, 3) * dice(0, 0.25)
    if dice.chance(0.15):
        # Bands of the sensor's rows or columns disagree.
        axis = dice.randrange(2)
        bands = dice.numpy().normal(size=(depth.shape[axis],))[
            np.arange(depth.shape[axis]) // dice.randint(8, 40)
        ]
        error += np.expand_dims(bands, 1 - axis) * dice(0.0005, 0.002)
    depth = (depth + error * scale).clip(min=0.01).astype(np.float32)
    if style == "projector":
        step = dice(0.0012, 0.0035)  # of the disparity, as metres at one metre
        depth = 1 / (np.round(1 / depth / step) * step)
    unit = 0.0002 if style == "precise" and dice.chance(0.6) else 0.001
    return np.round(depth / unit) * unit


def _returned(
    sight: Sight,
    bodies: Sequence[Body],
    depth: Floats,
    facing: Floats,
    source: Ints,
    dice: Dice,
    *,
    precise: bool,
) -> Mask:
    """Grazing, shiny and dark surfaces return no depth, and neither does the projector's shadow."""
    noise, hits = Noise(depth.shape, dice), sight.hits
    patches = noise(dice.log(1.5, 8)) * 0.8 + noise(dice(0.5, 1.2)) * dice(0.2, 0.7)
    kept = facing + dice(0.02, 0.1) * patches > dice.triangular(-0.1, 0.4, 0.1)
    # Each body and each part loses the patches that lie below a level of its own.
    by_body = np.array(
        [dice.triangular(-2, 2.2, -1) if dice.chance(0.18) else -9 for _ in range(len(bodies) + 1)],
        np.float32,
    )
    by_body -= [1.2 * (body.kind != Kind.OBJECT) for body in bodies] + [0]
    odds = [sensor.OFTEN_LOST.get(part, 0) for part in PARTS]
    by_part = np.array([dice(-1, 2) if dice.chance(chance) else -9 for chance in odds], np.float32)
    kept &= patches > np.maximum(by_body[hits.body], by_part[hits.part]).take(source)
    if dice.chance(0.12):
        kept &= patches > noise(dice(20, 50)) * 1.2 - dice(2, 3.5)
    if dice.chance(0.8):
        kept &= ~_shadowed(depth, sight.intrinsics[0, 0] * dice.log(0.015, 0.2 if precise else 0.085), dice)
    if dice.chance(0.5):
        jumps = np.hypot(*np.gradient(depth)) > depth * dice.log(0.012, 0.05)
        kept &= ~jumps | (patches > dice(-1, 2.5))
    if dice.chance(0.06):
        kept &= noise(0.2) > dice(-1.5, 0.6)
    return kept


def _dazzled(depth: Floats, kept: Mask, dice: Dice) -> tuple[Floats, Mask]:
    """A glossy table throws the projector's light back: a spot of specks, with rough depth between them."""
    noise, (height, width) = Noise(depth.shape, dice), depth.shape
    rows, columns = np.ogrid[:height, :width]
    down, across = (rows - dice(0.2, 0.9) * height) * dice(1, 2), columns - dice(0.15, 0.85) * width
    glare = np.exp(-(down**2 + across**2) / (width * dice(0.1, 0.35)) ** 2)
    specks = noise(dice(0.8, 2.2)) + noise(dice(4, 10)) * dice(0, 0.7) + glare * dice(2.5, 4.5) - 3.5
    rough = noise(dice(0.5, 1.5)) * (specks + 1.5).clip(0, 1.5) * dice(0.0005, 0.003)
    return (depth * (1 + rough)).astype(np.float32), kept & (specks < 0)


def _shadowed(depth: Floats, baseline: float, dice: Dice) -> Mask:
    """Hidden from a projector or second lens to one side. `baseline` is metres times the focal length."""
    side = dice.choice([-1, 1])
    # A camera that is mounted close to its gripper is mounted so that the gripper does not blind it.
    seen_at = np.arange(depth.shape[1], dtype=np.float32) + baseline / depth[:, ::side].clip(min=0.28)
    return (seen_at < np.maximum.accumulate(seen_at, axis=1) - 0.5)[:, ::side]


def _in_frame(sight: Sight, dice: Dice) -> Mask:
    """Depth covers less than the colour image, and some users crop it to their workspace."""
    rows, columns = sight.depth.shape
    inside = np.zeros((rows, columns), bool)
    top, bottom, left, right = (int(dice.choice([0, 0, dice(0, 0.1)]) * rows) for _ in range(4))
    inside[top : rows - bottom, left : columns - right] = True
    if dice.chance(0.16):
        x, y, z = sight.points.T.reshape(3, rows, columns)
        inside &= (z > -0.03) & (np.abs(x) < dice(0.4, 0.8)) & (np.abs(y) < dice(0.35, 0.7))
    return inside
