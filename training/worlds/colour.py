"""The colour image: paint, light, shadows, shine, and a cheap camera's faults.

Every view is painted afresh, so that a shape never gives its colour away.
"""

import colorsys
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints
from training.camera.sight import Noise
from training.shapes.shape import PARTS, Dice
from training.worlds.patterns import INKS, SIDE, draw_pattern
from training.worlds.rays import Caster
from training.worlds.sight import Sight
from training.worlds.world import Body, Kind

_PACKAGED = ("box", "can", "bottle", "book", "bag")
_METAL = ("blade", "tines", "scoop", "shaft", "seal")
_SHADOW_STEP = 2  # pixels between the rays cast at the lamp
_GAMMA = 2.2


def photograph(sight: Sight, bodies: Sequence[Body], caster: Caster, dice: Dice) -> Ints:
    """`[rows, columns, 3]`, RGB from 0 to 255."""
    albedo, gloss = _painted(sight, bodies, dice)
    diffuse, shine = _lit(sight, caster, dice)
    shape = sight.depth.shape
    return _developed(albedo.T.reshape(3, *shape) * diffuse + gloss.reshape(shape) * shine, dice)


def _ink(dice: Dice, vivid: float, style: str | None = None) -> Floats:
    """Linear RGB. Unless its style is given, it is a strong colour with the probability `vivid`."""
    style = style or ("vivid" if dice.chance(vivid) else dice.pick(pale=3, grey=2, dark=2, brown=2.5))
    hue, saturation, value = {
        "vivid": (dice.choice([dice(0, 1), dice(-0.05, 0.17) % 1]), dice(0.35, 0.95), dice(0.35, 0.95)),
        "pale": (dice(0, 1), dice(0, 0.15), dice(0.7, 0.95)),
        "grey": (dice(0, 1), dice(0, 0.2), dice(0.3, 0.7)),
        "dark": (dice(0, 1), dice(0, 0.3), dice(0.07, 0.25)),
        "brown": (dice(0.04, 0.12), dice(0.2, 0.65), dice(0.3, 0.9)),
        "skin": (dice(0.02, 0.08), dice(0.2, 0.55), dice(0.3, 0.9)),
    }[style]
    return np.array(colorsys.hsv_to_rgb(hue, saturation, value), np.float32) ** _GAMMA


def _painted(sight: Sight, bodies: Sequence[Body], dice: Dice) -> tuple[Floats, Floats]:
    """Each pixel's albedo, `[pixels, 3]`, and gloss."""
    hits = sight.hits
    albedo, gloss = np.tile(_ink(dice, 0.1), (len(hits.body), 1)), np.zeros(len(hits.body), np.float32)
    order = np.argsort(hits.body, kind="stable")
    starts = np.searchsorted(hits.body[order], np.arange(len(bodies) + 1))
    # Copies of one object share their shape, and most often their paint.
    seeds: dict[int, int] = {}
    for body, start, end in zip(bodies, starts, starts[1:], strict=False):
        if end > start:
            rows, seed = order[start:end], dice.getrandbits(64)
            own = Dice(seeds.setdefault(id(body.shape), seed) if dice.chance(0.8) else seed)
            albedo[rows], gloss[rows] = _paint(body, sight, rows, own), own.log(0.02, 0.8)
    gloss[np.isin(PARTS, _METAL)[hits.part]] = dice(0.3, 1.2)
    return albedo, gloss


def _paint(body: Body, sight: Sight, rows: Ints, dice: Dice) -> Floats:
    is_object = body.kind == Kind.OBJECT
    if is_object:
        printed = 14 if body.name in _PACKAGED or "pouch" in body.shape.parts else 1.5
        style = dice.pick(printed=printed, mottled=5, banded=1.5, marked=1.5, ruled=0.3, grained=0.3)
    elif body.kind == Kind.AGENT:
        style = dice.pick(mottled=8, marked=1, banded=1)
    elif body.name == "sheet":
        style = dice.pick(printed=3, ruled=1, marked=1)
    else:
        style = dice.pick(mottled=6, grained=4, ruled=1.3, marked=0.7, printed=0.2, banded=0.2)
    inks = np.array([_ink(dice, 0.55 if is_object else 0.22) for _ in range(INKS)])
    if body.kind == Kind.AGENT and dice.chance(0.8):
        inks[0] = _ink(dice, 0, "skin" if body.name == "hand" else dice.pick(pale=3, grey=2, dark=2))
    if body.name == "cable" and dice.chance(0.7):
        inks[0] = _ink(dice, 0, "dark")
    if body.name == "sheet":
        inks[:2] = _ink(dice, 0, "pale"), _ink(dice, 0, "dark")
    elif style in ("mottled", "grained", "ruled") and dice.chance(0.92):
        inks[1] = (
            inks[0]
            * dice.choice([dice(0.7, 1), dice(0.7, 1), dice(0.15, 1)])
            * (1, dice(0.9, 1), dice(0.8, 1))
        )
    # Only the texels that are seen need their inks mixed, unless they are many.
    shares, texels = draw_pattern(dice, style), _texels(body, sight, rows, dice)
    if len(rows) < len(shares):
        albedo = shares.take(texels, axis=0).astype(np.float32) @ inks
    else:
        albedo = (shares.astype(np.float32) @ inks).take(texels, axis=0)

    pieces, own_colours = sight.hits.piece[rows], dice.choice([0, 0.4, 0.9])
    others = sorted(body.shape.parts - {body.shape.pieces[0][0]})
    part_inks = {part: _ink(dice, 0.4 * is_object) for part in others if dice.chance(own_colours)}
    for number, (part, _) in enumerate(body.shape.pieces):
        if part in _METAL and dice.chance(0.75):
            # It mirrors the room, in streaks.
            own = pieces == number
            streaks = np.sin(sight.points[rows[own]] @ dice.numpy().normal(0, 60, 3) + dice(0, 7))
            albedo[own] = (dice.log(0.08, 0.55) * np.exp(streaks * dice(0, 0.9)))[:, None]
        elif part == "screen" and dice.chance(0.7):
            albedo[pieces == number] = dice.log(0.003, 0.03)
        elif part in part_inks:
            albedo[pieces == number] = part_inks[part]
        elif number and not others and dice.chance(own_colours * 0.6):
            albedo[pieces == number] = _ink(dice, 0.3)
    return albedo


def _texels(body: Body, sight: Sight, rows: Ints, dice: Dice) -> Ints:
    """The pattern is projected along whichever of the body's own axes a surface faces most."""
    turn = body.pose[:3, :3].astype(np.float32)
    x, y, z = turn.T @ (sight.points.take(rows, axis=0) - body.pose[:3, 3].astype(np.float32)).T
    along_x, along_y, along_z = np.abs(turn.T @ sight.hits.normal.take(rows, axis=0).T)
    if body.kind == Kind.OBJECT:
        sides = np.ptp(body.shape.vertices, axis=0).clip(min=0.04) * dice(0.9, 1.6)
        x, y, z = x / float(sides[0]) + 0.5, y / float(sides[1]) + 0.5, z / float(sides[2])
    else:
        scale = 1 / (dice(0.1, 0.25) if body.name == "sheet" else dice.log(0.2, 1.5))
        x, y, z = x * scale + dice(0, 1), y * scale + dice(0, 1), z * scale
    level, sideways = along_z > np.maximum(along_x, along_y), along_x > along_y
    across, down = np.where(sideways & ~level, y + 0.3, x), np.where(level, y, z)
    # Mirrored at its edges, so that it repeats without a seam.
    column, row = (
        np.abs(((value * SIDE).astype(np.int32) + SIDE & 2 * SIDE - 1) - SIDE) for value in (across, down)
    )
    return np.minimum(row, SIDE - 1) * SIDE + np.minimum(column, SIDE - 1)


def _lit(sight: Sight, caster: Caster, dice: Dice) -> tuple[Floats, Floats]:
    """Diffuse light and shine, from one lamp and the room."""
    shape, normals = sight.depth.shape, sight.hits.normal
    to_eye = -sight.pose[:3, 2]
    to_lamp = np.array([dice.gauss(0, 0.5), dice.gauss(0, 0.5), 1]) + to_eye * dice(0, 1.2)
    to_lamp = (to_lamp / np.linalg.norm(to_lamp)).astype(np.float32)

    lifted = (sight.points + normals * 0.001).reshape(*shape, 3)[::_SHADOW_STEP, ::_SHADOW_STEP]
    spread = dice.numpy().standard_normal((lifted.size // 3, 3), np.float32) * dice.log(0.01, 0.2)
    blocked = caster.is_blocked(lifted.reshape(-1, 3), to_lamp + spread, 0.6).reshape(lifted.shape[:2])
    shadow = ndimage.gaussian_filter(blocked.astype(np.float32), dice(0.6, 1.4), truncate=2)
    # What lies deeper than its surroundings gets less of the room's light.
    depth = np.minimum(sight.depth[::_SHADOW_STEP, ::_SHADOW_STEP], 5)
    hollow = ((depth - ndimage.uniform_filter(depth, dice.randrange(3, 11, 2))) / 0.015).clip(0, 1)
    noise = Noise(depth.shape, dice)
    uneven = np.exp(ndimage.uniform_filter(noise(dice(15, 45)), 9) * dice(0, 0.45)).astype(np.float32)
    direct, ambient = (
        light.repeat(_SHADOW_STEP, 0).repeat(_SHADOW_STEP, 1)[: shape[0], : shape[1]]
        for light in ((1 - shadow) * uneven, (1 - hollow * dice(0, 0.5)) * uneven)
    )

    fill = np.array([dice.gauss(0, 0.2), dice.gauss(0, 0.2), 0.2], np.float32)
    lamp = dice(0.15, 0.8)
    diffuse = lamp * direct * (normals @ to_lamp).clip(min=0).reshape(shape)
    diffuse += (1 - lamp) * ambient * (0.8 + normals @ fill).clip(min=0.1).reshape(shape)
    rays = sight.rays
    mirrored = rays @ to_lamp - 2 * np.einsum("ij,ij->i", rays, normals) * (normals @ to_lamp)
    mirrored /= np.sqrt(np.einsum("ij,ij->i", rays, rays))
    shine = np.exp(((mirrored - 1) * dice.log(6, 80)).clip(min=-20)).reshape(shape) * direct * lamp
    return diffuse, shine + 0.015


def _developed(light: Floats, dice: Dice) -> Ints:
    """`light` is `[3, rows, columns]`. Exposure, white balance, blur and grain."""
    rng = dice.numpy()
    exposure = dice.log(0.6, 2.1) * (0.3 / (light[:, ::8, ::8].mean() + 0.02)) ** 0.8
    light *= (exposure * np.exp(rng.normal(0, 0.09, (3, 1, 1)))).astype(np.float32)
    image = light.clip(1e-4, 1) ** np.float32(dice.choice([dice(0.85, 1.3), dice(0.85, 2)]) / _GAMMA)
    blur = dice(0.05, 0.3) if dice.chance(0.85) else dice(-0.25, 0)  # some cameras sharpen
    image[:, 1:-1] += blur * (image[:, 2:] + image[:, :-2] - 2 * image[:, 1:-1])
    image[:, :, 1:-1] += blur * (image[:, :, 2:] + image[:, :, :-2] - 2 * image[:, :, 1:-1])
    image += (rng.random(image.shape, np.float32) - 0.5) * dice.log(0.008, 0.14)
    return (image.clip(0, 1) * 255).astype(np.uint8).transpose(1, 2, 0)
