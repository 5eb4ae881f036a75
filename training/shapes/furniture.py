"""Chairs, sofas, tables, beds and doors."""

import numpy as np

from training.shapes.fittings import board, four_legs, knob, pedestal, pull, spokes, turned_post
from training.shapes.mesh import (
    Mesh,
    arc,
    box,
    corners,
    cushion,
    cylinder,
    loft,
    merge,
    plate,
    slab,
    smooth,
    tube,
)
from training.shapes.shape import Dice, Shape


def _railing(dice: Dice, width: float, height: float, thick: float) -> Mesh:
    """Two posts joined by slats, spindles or a panel, in the xz plane."""
    posts = [box(thick, thick, height).at(x=side * (width - thick) / 2) for side in (-1, 1)]
    rail = height * dice(0.08, 0.25)
    style = dice.pick(slats=2, spindles=2, panel=2)
    if style == "panel":
        rail = height * dice(0.35, 0.8)
    bars = [box(width, thick * 0.7, rail).at(z=height - rail)]
    if style == "slats":
        levels = np.linspace(0.15, 0.9, dice.randint(1, 4), endpoint=False)
        bars += [box(width, thick * 0.5, rail * 0.6).at(z=z * height) for z in levels]
    elif style == "spindles":
        places = np.linspace(-0.5, 0.5, dice.randint(3, 9))[1:-1]
        broad = width / (len(places) + 1) * dice(0.2, 0.6)
        bars += [box(broad, thick * 0.5, height - rail).at(x=x * width) for x in places]
    return merge(posts + bars)


def _stretchers(dice: Dice, width: float, depth: float, z: float, radius: float) -> list[Mesh]:
    ends = [(x, y, z) for x, y in corners(width, depth)]
    pairs = dice.choice([[(0, 1), (1, 2), (2, 3), (3, 0)], [(1, 2), (3, 0)], [(0, 2), (1, 3)]])
    bars = [tube([ends[first], ends[second]], radius, power=6) for first, second in pairs]
    if pairs[0] == (1, 2) and dice.chance(0.6):
        bars.append(tube([(-width / 2, 0, z), (width / 2, 0, z)], radius, power=6))
    return bars


def _side_frames(dice: Dice, width: float, depth: float, height: float, thick: float) -> list[Mesh]:
    """A pair of bent, crossed or trestle supports."""
    front, back = -depth / 2, depth / 2
    strokes: list[list[tuple[float, float]]] = {  # type: ignore[assignment]
        "sled": [[(front, height), (front, 0), (back, 0), (back, height)]],
        "cantilever": [[(back, height), (front, height), (front, 0), (back, 0)]],
        "cross": [[(front, 0), (back, height)], [(back, 0), (front, height)]],
        "trestle": [[(front, 0), (back, 0)], [(0, 0), (0, height)]],
    }[dice.pick(sled=3, cantilever=1.5, cross=2, trestle=2)]
    bars = [
        tube([(0, *start), (0, *end)], thick / 2, power=4)
        for stroke in strokes
        for start, end in zip(stroke, stroke[1:], strict=False)
    ]
    return [merge(bars).at(x=side * width / 2) for side in (-1, 1)]


def _column(dice: Dice, reach: float, height: float, radius: float) -> Mesh:
    post = turned_post(dice, radius * 1.5, height) if dice.chance(0.3) else None
    post = post or cylinder(radius, height, power=dice.choice([2, 2, 12]))
    if dice.chance(0.5):
        return post + pedestal(dice, reach * dice(0.7, 1), height * dice(0.03, 0.15))
    hub = height * dice(0.05, 0.35)
    feet = spokes(dice.randint(3, 5), reach, hub, 0.02, dice(0.014, 0.028))
    return merge([post.scaled(z=1 - hub / height).at(z=hub), *feet])


def chair(dice: Dice) -> Shape:
    style = dice.pick(dining=5, office=2, armchair=3, modern=2.5, lounger=0.5)
    soft = style == "armchair"
    width = dice(0.55, 0.85) if soft else dice.triangular(0.36, 0.75, 0.45)
    depth = width * (dice(1.4, 2.2) if style == "lounger" else dice(0.85, 1.15))
    level = dice(0.3, 0.45) if soft or style == "lounger" else dice(0.38, dice.choice([0.5] * 7 + [0.8]))
    under = dice.choice([0, dice(0.04, 0.22), dice(0.04, 0.22)]) if soft else level - dice.log(0.02, 0.15)
    seat = board(dice, width, depth, level - under)
    if not soft and dice.chance(0.3):
        seat = slab(width, depth, level - under, dice(2, 5))
    shape = Shape().add("seat", seat.at(z=under))
    rise, thick = dice(0.3, 0.7), dice(0.08, 0.2) if soft else dice(0.02, 0.07)
    if style == "dining" and dice.chance(0.7):
        back = _railing(dice, width, rise, dice(0.025, 0.045))
    elif soft or dice.chance(0.5):
        back = board(dice, width, thick, rise)
    else:
        gap = dice.choice([0, dice(0.05, 0.15)])
        back = slab(width, rise, thick, dice(2.5, 8)).turned("x", 90).at(z=rise / 2 + gap)
        back += box(0.06, 0.02, gap + 0.05)
    back.vertices[:, 1] -= back.vertices[:, 0] ** 2 * dice.choice([0, dice(0, 0.9)]) / width
    if style != "dining" and dice.chance(0.3):
        back = _wrapped_back(dice, width, depth, rise, thick * 0.7)
    recline = dice(25, 55) if style == "lounger" else dice(0, 20)
    shape.add("back", back.turned("x", -recline).at(y=(depth - thick) / 2, z=level))
    _chair_legs(dice, shape, style, width, depth, under)
    if dice.chance({"armchair": 0.85, "office": 0.7}.get(style, 0.3)):
        arm = _chair_arm(dice, depth, level, under, soft=soft).at(x=width / 2)
        shape.add("arm", arm, arm.scaled(x=-1))
    return shape


def _wrapped_back(dice: Dice, width: float, depth: float, rise: float, thick: float) -> Mesh:
    """A moulded or tub back that curves round the sitter, and dips towards its ends."""
    path = arc(width / 2, depth * dice(0.15, 0.5), 0, 180, dice(2, 3.5))[:, ::2]
    along = np.abs(np.linspace(-1, 1, len(path)))
    tops = rise * (1 - dice(0, 0.7) * along**3)
    rings = [
        [
            (x * grow, y * grow - path[:, 1].max(), z)
            for grow, z in ((1, 0), (1, top), (outer, top), (outer, 0))
        ]
        for (x, y), top in zip(path, tops, strict=True)
        for outer in [1 + 2 * thick / width]
    ]
    return loft(np.array(rings))


def _chair_legs(dice: Dice, shape: Shape, style: str, width: float, depth: float, height: float) -> None:
    if style == "office":
        shape.add("leg", _column(dice, dice(0.25, 0.35), height, dice(0.02, 0.04)))
    elif style == "modern" and dice.chance(0.65):
        shape.add("leg", *_side_frames(dice, width * 0.95, depth, height, dice(0.018, 0.045)))
    elif height:
        thick = dice.log(0.018, 0.1)
        shape.add("leg", *four_legs(dice, width - thick, depth - thick, height, thick))
        if style == "dining" and dice.chance(0.45):
            level = height * dice(0.2, 0.6)
            shape.add("stretcher", *_stretchers(dice, width - thick, depth - thick, level, 0.012))


def _chair_arm(dice: Dice, depth: float, level: float, under: float, *, soft: bool) -> Mesh:
    top = level + dice(0.14, 0.28)
    if soft and dice.chance(0.85):
        thick = dice(0.05, 0.2)
        return board(dice, thick, depth, top - under).at(x=thick * 0.4, z=under)
    front = -depth * dice(0.15, 0.48)
    if dice.chance(0.5):
        path = [(0, depth / 2, top), (0.02, front, top), (0.02, front, top - 0.03), (0, front, level)]
        return tube(smooth(path), dice(0.01, 0.022), wide=dice(1, 2))
    rest = box(dice(0.035, 0.08), depth / 2 - front, 0.028).at(y=(depth / 2 + front) / 2, z=top)
    return rest + box(0.028, 0.035, top - level).at(y=front * dice(0, 1), z=level)


def sofa(dice: Dice) -> Shape:
    width, depth, level = dice(1.25, 2.7), dice(0.75, 1.05), dice(0.36, 0.5)
    under, thick, rise = dice.choice([0, dice(0.03, 0.2)]), dice(0.14, 0.3), dice(0.28, 0.55)
    places = dice.choice([1, max(2, round(width / 0.7))])
    broad, middles = width / places, ((np.arange(places) + 0.5) / places - 0.5) * width
    pad, rest = cushion(broad, depth, 0.18, dice(3.5, 9)), cushion(broad, thick, rise, dice(3, 8))
    seat = merge(
        [
            board(dice, width, depth, level - 0.1 - under).at(z=under),
            *(pad.at(x, 0, level - 0.18) for x in middles),
        ]
    )
    rest = rest.turned("x", -dice(3, 20)).at(y=depth / 2 - thick * 1.2, z=level)
    frame = board(dice, width, thick * 0.7, level + rise * dice(0.6, 1) - under).at(
        y=depth / 2 - thick * 0.3, z=under
    )
    if dice.chance(0.15):
        seat += board(dice, 0.8, dice(0.5, 1), level - under).at(width / 2 - 0.4, -depth / 2 - 0.25, under)
    shape = Shape().add("seat", seat).add("back", merge([frame, *(rest.at(x) for x in middles)]))
    if dice.chance(0.88):
        arm = board(dice, dice(0.1, 0.3), depth, level + dice(0.1, 0.3) - under).at(width / 2, 0, under)
        shape.add("arm", arm, arm.scaled(x=-1))
    if dice.chance(0.3):
        pillow = cushion(0.42, 0.42, 0.15, 3).turned("x", dice(45, 75)).at(y=0.05, z=level + 0.17)
        shape.add("pillow", *(pillow.at(x * (width / 2 - 0.35)) for x in dice.choice([[1], [1, -1]])))
    return shape.add("leg", *four_legs(dice, width - 0.1, depth - 0.1, under, 0.05) if under else ())


def table(dice: Dice) -> Shape:
    style = dice.pick(legs=9, pedestal=3, frames=2.5, panels=2, desk=2.5)
    width = dice(0.45, 1.3) if style == "pedestal" else dice.triangular(0.45, 2.2, 1.3)
    height = dice(0.68, 0.95) if style == "desk" or dice.chance(0.6) else dice(0.25, 0.6)
    is_round = style != "desk" and dice.chance(0.6 if style == "pedestal" else 0.13)
    square = dice.chance(0.75 if is_round else 0.2) and width < 1.4
    depth, thick = width if square else min(1.1, width * dice(0.33, 0.7)), dice.log(0.015, 0.14)
    top = slab(width, depth, thick, dice.choice([2, 2, 3])) if is_round else box(width, depth, thick)
    under = height - thick
    shape = Shape().add("tabletop", top.at(z=under))
    inset = dice(0.55, 0.7) if is_round else dice.choice([0.95, dice(0.75, 0.95)])
    long, short = width * inset, depth * inset
    if style == "pedestal":
        column = _column(dice, depth * dice(0.25, 0.45), under, depth * dice.log(0.03, 0.28))
        twin = width > 1.7 * depth
        return shape.add("leg", *(column.at(x=x * width) for x in ([-0.28, 0.28] if twin else [0])))
    if style == "legs":
        shape.add("leg", *four_legs(dice, long, short, under, dice.log(0.025, 0.14)))
        if dice.chance(0.45):
            drop = dice(0.05, 0.14)
            skirt = [box(long, 0.02, drop).at(y=side * short / 2) for side in (-1, 1)]
            skirt += [box(0.02, short, drop).at(x=side * long / 2) for side in (-1, 1)]
            shape.add("apron", merge(skirt).at(z=under - drop))
    elif style == "frames":
        shape.add("leg", *_side_frames(dice, long, short, under, dice(0.025, 0.08)))
    else:
        side = box(dice(0.02, 0.08), short, under)
        shape.add("leg", side.at(x=-long / 2), side.at(x=long / 2))
        if dice.chance(0.45):
            drop = under * dice(0.3, 0.9)
            shape.add("stretcher", box(long, 0.02, drop).at(y=short * 0.45, z=under - drop))
    if style == "desk":
        broad, drop = min(long * 0.35, dice(0.3, 0.5)), under * dice.choice([0.97, dice(0.25, 0.9)])
        for sign in dice.choice([(-1,), (1,), (-1, 1)]):
            shape.add("drawer", box(broad, short, drop).at(sign * (long - broad) / 2, 0, under - drop))
    elif dice.chance(0.2):
        shape.add("shelf", box(long, short, dice(0.015, 0.05)).at(z=under * dice(0, 0.6)))
    elif style != "panels" and dice.chance(0.3):
        shape.add("stretcher", *_stretchers(dice, long, short, under * dice(0.1, 0.5), 0.018))
    return shape


def bed(dice: Dice) -> Shape:
    width, length = dice(0.9, 2), dice(1.9, 2.2)
    clear, rail, thick = dice.choice([0, dice(0.06, 0.35)]), dice(0.08, 0.3), dice(0.14, 0.3)
    margin, level = dice.choice([0.03, dice(0.03, 0.3)]), clear + rail + thick
    shape = Shape().add("mattress", cushion(width, length, thick, dice(6, 16)).at(z=clear + rail))
    if dice.chance(0.4):
        drop = thick + rail * dice(0.3, 1) + clear * dice(0, 1)
        quilt = cushion(width + 0.12, length * dice(0.75, 1.03), drop, dice(4, 10))
        shape = Shape().add(
            "mattress", shape.pieces[0][1] + quilt.at(y=-length * 0.06, z=level + 0.04 - drop)
        )
    if dice.chance(0.7):
        shape.add("frame", box(width + margin, length + margin, rail).at(z=clear))
    else:
        shape.add("mattress", board(dice, width, length, rail).at(z=clear))
    if clear:
        shape.add("leg", *four_legs(dice, width - 0.05, length - 0.05, clear, dice(0.04, 0.1)))
    ends = [(1, level + dice(0.2, 0.8))] * dice.chance(0.8)
    ends += [(-1, level + dice(-0.1, 0.35))] * dice.chance(0.35)
    open_work, bunk = dice.chance(0.3), width < 1.4 and dice.chance(0.15)
    if bunk:
        ends, open_work, lift = [(1, 1.8), (-1, 1.8)], True, dice(0.9, 1.15)
        shape.pieces += [(part, mesh.at(z=lift)) for part, mesh in shape.pieces if part != "leg"]
    for sign, height in ends:
        broad = width + margin + dice.choice([0, 0, 0, dice(0, 0.8)]) * (sign > 0)
        end = _railing(dice, broad, height, 0.06) if open_work else None
        shape.add("headboard", (end or board(dice, broad, dice(0.03, 0.14), height)).at(y=sign * length / 2))
    if dice.chance(0.7):
        places = [0.0] if width < 1.2 else [-0.25, 0.25]
        pillow = cushion(min(0.7, width * 0.8 / len(places)), dice(0.3, 0.5), dice(0.1, 0.2), 3)
        pillow = pillow.turned("x", dice(0, 70)).at(y=length / 2 - 0.28, z=level + dice(-0.02, 0.12))
        shape.add("pillow", *(pillow.at(x=x * width) for x in places))
    return shape


def door(dice: Dice) -> Shape:
    height, thick, leaves = dice(1.9, 2.3), dice(0.03, 0.08), dice.choice([1, 1, 1, 1, 2])
    width, shape = dice(0.65, 1.1), Shape()
    framed = dice.chance(0.5)
    if dice.chance(0.08):
        crest = arc(width / 2, width * dice(0.2, 0.5), 0, 180)[:, ::2] + (0, height - width / 2)
        leaf = plate([(width / 2, 0), *crest, (-width / 2, 0)], thick).turned("x", 90).at(y=thick / 2)
    elif dice.chance(0.4):
        stiles = [box(0.12, thick, height).at(x=side * (width / 2 - 0.06)) for side in (-1, 1)]
        levels = np.linspace(0, height - 0.15, dice.randint(2, 5))
        leaf = merge([*stiles, *(box(width, thick, 0.15).at(z=z) for z in levels)])
        leaf += box(width, thick * 0.3, height * dice.choice([1, 1, 1, 0.45]))
    else:
        leaf = box(width, thick, height)
    grip = {
        "lever": tube([(0, 0, 0), (0, -0.055, 0), (-0.03, -0.06, 0), (-0.14, -0.06, 0)], 0.011),
        "knob": knob(dice(0.025, 0.04)),
        "bar": pull(dice, dice(0.2, 0.9), upright=True),
    }[dice.pick(lever=3, knob=2, bar=2)].at(width / 2 - 0.08, -thick / 2, dice(0.9, 1.1))
    swing = dice(15, 100) if framed and dice.chance(0.15) else 0
    panel = Shape().add("door", leaf).add("handle", *[grip, grip.scaled(y=-1)] * dice.chance(0.85))
    panel = panel.mapped(lambda mesh: mesh.at(x=width / 2).turned("z", swing).at(-leaves * width / 2))
    shape.pieces += panel.pieces + panel.mapped(lambda mesh: mesh.scaled(x=-1)).pieces * (leaves - 1)
    if framed:
        trim, deep, span = dice(0.04, 0.14), dice(0.06, 0.22), leaves * width
        jambs = [box(trim, deep, height).at(x=side * (span + trim) / 2) for side in (-1, 1)]
        shape.add("frame", merge([*jambs, box(span + 2 * trim, deep, trim).at(z=height)]))
    return shape
