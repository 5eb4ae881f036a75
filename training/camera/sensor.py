"""What a depth sensor makes of a sight.

A `coarse` sensor matches wide windows, so that all its faults come at once: wavy outlines with bites out of
them, blunt corners and lumpy faces. Drawn one by one, they would seldom meet.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Mask
from training.camera.sight import Noise, Sight
from training.shapes.shape import PARTS, Dice

# Bare metal, glass and glossy black often return little or nothing.
OFTEN_LOST = {"seal": 0.45, "screen": 0.4, "shaft": 0.3, "blade": 0.15, "tines": 0.12, "scoop": 0.12}
OFTEN_LOST |= {"leg": 0.15, "pole": 0.25, "stem": 0.1, "cap": 0.08, "base": 0.06, "neck": 0.03}


def frayed(sight: Sight, dice: Dice, *, coarse: bool) -> Sight:
    """Stereo matching frays outlines, and fattens near surfaces."""
    noise = Noise(sight.depth.shape, dice)
    reach, wave = (dice(0.8, 1.9), dice(1.5, 4)) if coarse else (dice(0, 1.3), dice(0.8, 2))
    rows, columns = (
        (index + noise(wave) * reach * sight.detail**0.5 + 0.5).astype(int).clip(0, side - 1)
        for index, side in zip(np.indices(sight.depth.shape), sight.depth.shape, strict=True)
    )
    source = rows * sight.depth.shape[1] + columns
    if dice.chance(0.3):
        for axis in (0, 1):
            beside = np.roll(source, dice.choice([-1, 1]), axis)
            source = np.where(sight.depth.take(beside) < sight.depth.take(source) - 0.01, beside, source)
    depth = sight.depth.take(source)
    # A pixel that took its depth from further away would sink into the table.
    depth = np.where(np.isfinite(depth), np.minimum(depth, sight.behind + 0.003), np.inf)
    return replace(sight, depth=depth, labels=sight.labels.take(source), facing=sight.facing.take(source))


def grainy(sight: Sight, dice: Dice) -> Floats:
    """An industrial scanner's depth, or a simulator's, which is sharp."""
    grain = Noise(sight.depth.shape, dice)(dice.log(0.2, 1.5)) * dice.log(0.0002, 0.002)
    return np.minimum(sight.depth, sight.behind) + grain * max(sight.distance, 0.6)


def measured(sight: Sight, dice: Dice, *, coarse: bool) -> Floats:
    """Blur, flying pixels, ripple, grain and quantisation; all grow with distance."""
    depth, noise = _blurred(sight, dice, coarse=coarse), Noise(sight.depth.shape, dice)
    scale = min(max(sight.distance, 0.6) ** 2, 2 * sight.distance)
    ripple = noise(dice.log(0.8, 4) * sight.detail**0.5) * dice.triangular(0.0002, 0.0034, 0.0012)
    ripple += noise(dice(6, 25)) * dice(0, 0.0015) + noise(0.2) * dice.log(0.0001, 0.0011)
    if coarse:
        # Print and shine mislead the match, on the object and on the table close beside it.
        relief = ndimage.uniform_filter((sight.behind - depth).clip(0, 0.03) / 0.03, 5)
        ripple += noise(dice(1.5, 4) * sight.detail**0.5) * relief * dice(0.001, 0.0045)
        # What stands out stands out too far, so that an upright thing leans towards the camera.
        depth = depth - (sight.behind - depth).clip(0, 0.25) * dice.triangular(-0.03, 0.1, 0.02)
    if dice.chance(0.55):
        # Depth is least sure beside a jump, which leaves spikes along rims and outlines.
        edges = ndimage.uniform_filter(ndimage.morphological_gradient(depth, size=3).clip(max=0.03), 3)
        ripple += noise(dice(0.8, 2)) * edges * dice(0, 0.2)
    step = dice.choice([0.001, dice(0.002, 0.0035) * scale, dice(0.002, 0.0035) * scale])
    # The steps follow the real optical axis, which seldom points straight at the object.
    rows, columns = np.indices(depth.shape)
    slant = (rows * dice(-0.4, 0.4) + columns * dice(-0.5, 0.5)) * sight.distance / (550 * sight.detail)
    return np.round((depth + ripple * scale + slant) / step) * step - slant


def _blurred(sight: Sight, dice: Dice, *, coarse: bool) -> Floats:
    on_object = sight.on_object
    depth = np.where(on_object, sight.depth, sight.behind)
    style = "rounded" if coarse else dice.pick(sharp=3, rounded=5, smeared=2)
    if style == "rounded":
        sigma = (dice(2, 4.5) if coarse else dice.log(0.8, 3.8)) * sight.detail**0.5
        weight = ndimage.gaussian_filter(on_object.astype(float), sigma, truncate=2)
        blurred = ndimage.gaussian_filter(depth * on_object, sigma, truncate=2) / (weight + 1e-9)
        limit = min(sight.size * dice.log(0.15 if coarse else 0.03, 0.4), 0.12)
        depth = np.where(on_object & (np.abs(blurred - depth) < limit), blurred, depth)
    elif style == "smeared":
        near = np.minimum(depth, sight.distance + sight.size * 0.6)
        depth = depth + ndimage.gaussian_filter(near, dice.log(0.4, 1.6), truncate=2) - near
    if dice.chance(0.7):
        # What barely rises from the table melts into it, and what is also narrow all but vanishes.
        relief, limit = sight.behind - depth, dice(0.012, 0.035) * max(sight.distance, 0.7)
        low = ndimage.maximum_filter(relief, 5) < 2 * limit
        melted = ndimage.gaussian_filter(relief.clip(max=2 * limit), dice(0.8, 3) * sight.detail, truncate=2)
        if relief.max() < limit * 1.5:
            melted *= dice.choice([1, dice(0.35, 1)])
        depth = np.where(low, sight.behind - melted, depth)
    return depth


def returned(sight: Sight, dice: Dice, *, coarse: bool) -> Mask:
    """Grazing, shiny and dark surfaces return no depth, and neither does the projector's shadow."""
    noise, on_object = Noise(sight.depth.shape, dice), sight.on_object
    patches = noise(dice.log(2, 12)) + noise(dice(0.8, 2)) * dice(0.15, 0.6)
    kept = sight.facing + dice(0.03, 0.16) * patches > dice.triangular(-0.05, 0.6, 0.12)
    if dice.chance(0.35):
        kept &= patches + sight.facing * dice(0, 2) > dice.triangular(-1.6, 1.7, -0.4)
    for part, probability in OFTEN_LOST.items():
        if dice.chance(probability) and (own := sight.labels == PARTS.index(part)).any():
            kept &= ~own | (patches > dice(-1, 3))
    # A matching window that fails takes the surroundings with it.
    kept |= ~on_object
    if dice.chance(0.5):
        kept &= on_object | (ndimage.uniform_filter(kept.astype(float), 5) > dice(0.6, 0.9))
    if coarse:
        jumps = ndimage.morphological_gradient(np.minimum(sight.depth, sight.behind), size=5) > 0.035
        kept &= ~jumps | (noise(dice(1.5, 3.5)) < dice(-0.3, 1.2))
    if dice.chance(0.5):
        jump = on_object & (sight.behind - sight.depth > 0.03)
        shadow = np.roll(jump, (dice.randint(-1, 1), dice.randint(-3, 3)), (0, 1))
        kept &= on_object | ~shadow
    return kept
