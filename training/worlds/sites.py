"""Where objects rest, and the room around it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from training.shapes import BUILDERS
from training.shapes.mesh import Mesh, box, corners, cushion, cylinder, loft, merge, slab, smooth, tube
from training.shapes.shape import Dice, Shape
from training.worlds.world import Body, Kind, Site, pose_of, scenery

_FURNITURE = {"chair": 7, "table": 2, "storage_furniture": 3, "sofa": 0.6, "door": 0.5, "refrigerator": 0.4}


def table(dice: Dice) -> Site:
    width, depth = (
        (dice(0.45, 1.9), dice(0.4, 1.3)) if dice.chance(0.88) else (dice(0.3, 0.5), dice(0.3, 0.5))
    )
    usable = min(width - 0.05, dice(0.55, 1.2)), min(depth - 0.05, dice(0.45, 0.9))
    x, y = (dice(-0.5, 0.5) * (whole - used) for whole, used in zip((width, depth), usable, strict=True))
    bodies = _table_in_room(dice, width, depth, x, y)
    if dice.chance(0.1):
        mat = slab(
            dice(0.6, 1) * usable[0], dice(0.6, 1) * usable[1], dice(0.0005, 0.003), dice.choice([2, 40, 40])
        )
        bodies.append(scenery("mat", mat))
    bodies += _sheets(dice, *usable)
    for _ in range(dice.randint(1, 3) * dice.chance(0.2)):
        bodies.append(cable(dice, x + dice(-0.5, 0.5) * width, y + depth / 2, -np.pi / 2))
    if dice.chance(0.22) and depth > 0.7:
        spare = _bin(dice, dice(0.25, 0.45), dice(0.18, 0.3), dice(0.06, 0.2)).turned("z", dice.gauss(0, 25))
        bodies.append(scenery("bin", spare.at(x + dice(-0.35, 0.35) * width, y + depth / 2 - 0.17, 0.005)))
    return Site("table", bodies, *usable)


def floor(dice: Dice) -> Site:
    width, depth = dice(0.5, 1.2), dice(0.5, 1)
    bodies = [*_room(dice, 0, width, depth), *_sheets(dice, width, depth)]
    return Site("floor", bodies, width, depth, elevations=(18, 90))


def shelf(dice: Dice) -> Site:
    """One compartment among others."""
    width, depth, height, thick = (
        dice.log(0.25, 0.9),
        dice(0.22, 0.45),
        dice(0.2, 0.45),
        dice.log(0.004, 0.03),
    )
    columns, lip, pitch = dice.choice([1, 1, 3]), dice.choice([0, 0, dice(0.01, 0.035)]), width + thick
    levels = (np.arange(-2, 3) * (height + thick))[: dice.randint(4, 5)]
    tall, wide = np.ptp(levels), columns * pitch + thick
    boards = [box(wide, depth, thick).at(z=z - thick) for z in levels]
    boards += [box(wide, 0.004, lip + thick).at(y=-depth / 2 - 0.002, z=z - thick) for z in levels if lip]
    sides = [(x, 0) for x in (np.arange(columns + 1) - columns / 2) * pitch]
    if dice.chance(0.8):
        uprights = [box(thick, depth, tall).at(x, y, levels[0]) for x, y in sides]
    else:
        uprights = [box(0.03, 0.03, tall).at(x, y, levels[0]) for x, y in corners(wide + 0.03, depth)]
    uprights += [box(wide, 0.005, tall).at(y=depth / 2 + 0.003, z=levels[0])] * dice.chance(0.8)
    bodies = [scenery("shelf", merge(boards), merge(uprights)), *_room(dice, levels[0] - 0.05, wide, depth)]
    return Site("shelf", bodies, width, depth, height - 0.005, True, (0, 40), from_front=True)


def seat(dice: Dice) -> Site:
    shape = BUILDERS[dice.pick(chair=3, sofa=1)](dice)
    corners_of_seat = Shape([piece for piece in shape.pieces if piece[0] == "seat"]).vertices
    low, high = corners_of_seat.min(axis=0), corners_of_seat.max(axis=0)
    x, y, _ = (low + high) / 2
    body = Body("seat", Kind.SCENERY, shape, pose_of(0, (-x, -y, -high[2])))
    room = _room(dice, body.vertices[:, 2].min(), *np.ptp(shape.vertices, axis=0)[:2] + 0.2)
    width, depth = np.minimum((high - low)[:2] * 0.75, 0.8)
    return Site("seat", [body, *room], width, depth, elevations=(15, 80), from_front=True)


def bin_or_carton(dice: Dice) -> Site:
    width = dice(0.25, 0.62)
    depth, height = width * dice(0.6, 0.95), dice.log(0.04, 0.28)
    build = _carton if dice.chance(0.4) else _bin
    stand = _room(dice, 0, width + 0.3, depth + 0.3)
    if dice.chance(0.65):
        stand = _table_in_room(dice, width + dice(0.1, 1), depth + dice(0.1, 0.6), 0, 0)
    bodies = [replace(body, pose=pose_of(0, (0, 0, -0.006)) @ body.pose) for body in stand]
    bodies.append(scenery("bin", build(dice, width, depth, height)))
    if dice.chance(0.2):
        bodies.append(
            scenery("bin", _bin(dice, width, depth, height).at(y=dice.choice([-1, 1]) * (depth + 0.15)))
        )
    lowest = min(25 + np.degrees(np.arctan2(height, depth)), 70)
    return Site("bin", bodies, width, depth, height + 0.25, True, (lowest, 90))


def _bin(dice: Dice, width: float, depth: float, height: float) -> Mesh:
    """Moulded, with sloping and perhaps stepped or ribbed sides, and a rim."""
    flare, rim, step = height * dice(0, 0.3), dice.log(0.003, 0.03), dice.choice([0, dice(0, 0.015)])
    knee = dice(0.4, 0.8)
    profile = [(0, 0), (flare * knee, height * knee), (flare * knee + step, height * knee)]
    out = flare + step
    profile += [
        (out, height),
        (out + rim, height),
        (out + rim, height - 0.015),
        (out + 0.003, height - 0.015),
    ]
    profile += [(0.004, -0.005)]
    outline = slab(2, 2, 1, dice.choice([10, 20, 60])).vertices[24:48, :2] * 1.03
    rings = [np.c_[outline * (width / 2 + grown, depth / 2 + grown), [z] * 24] for grown, z in profile]
    meshes = [loft(np.array([rings[0] * 0, *rings]))]
    if dice.chance(0.35):
        rib = box(dice(0.008, 0.04), dice(0.008, 0.02), height * 0.95).turned(
            "x", -np.degrees(flare / height)
        )
        ribs = merge([rib.at(x * width, depth * 0.515) for x in np.linspace(-0.35, 0.35, dice.randint(2, 6))])
        meshes += [ribs, ribs.scaled(y=-1)]
    return merge(meshes)


def _carton(dice: Dice, width: float, depth: float, height: float) -> Mesh:
    meshes, flaps = [box(width, depth, 0.004).at(z=-0.004)], dice.chance(0.65)
    for heading, long, away in (
        (0, width, depth),
        (90, depth, width),
        (180, width, depth),
        (270, depth, width),
    ):
        side = box(long + 0.008, 0.004, height)
        if flaps:
            side += box(long, 0.004, depth * dice(0.3, 0.5)).turned("x", -dice(0, 165)).at(z=height)
        meshes.append(side.at(y=away / 2 + 0.002).turned("z", heading))
    return merge(meshes)


def _sheets(dice: Dice, width: float, depth: float) -> list[Body]:
    """Paper, labels and printed markers. They are not to be picked, and only their colour shows them."""
    sheets = []
    for number in range(dice.randint(1, 5) * dice.chance(0.12)):
        side = dice.log(0.05, 0.25)
        sheet = box(side, side * dice(0.6, 1), 0.0002 + 0.0001 * number).turned("z", dice(0, 90))
        sheets.append(scenery("sheet", sheet.at(dice(-0.5, 0.5) * width, dice(-0.5, 0.5) * depth)))
    return sheets


def cable(dice: Dice, x: float, y: float, heading: float) -> Body:
    """It starts at what it is fixed to, and is not to be picked. It may run in loops and tangles."""
    steps, curl = dice.randint(5, 22), dice.choice([0, 0, dice.gauss(0, 0.9)])
    headings = heading + np.cumsum(dice.numpy().normal(curl, dice(0.3, 0.9), steps))
    path = np.cumsum([(x, y), *np.c_[np.cos(headings), np.sin(headings)] * dice(0.03, 0.07)], axis=0)
    radius = dice(0.002, 0.005)
    heights = radius / 2 + dice.numpy().random(len(path)) * dice.choice([0, dice(0, 0.025)])
    return scenery("cable", tube(smooth(np.c_[path, heights]), radius))


def _table_in_room(dice: Dice, width: float, depth: float, x: float, y: float) -> list[Body]:
    height, thick = dice(0.3, 0.85), dice.log(0.015, 0.06)
    top = slab(width, depth, thick, dice(2, 10)) if dice.chance(0.2) else box(width, depth, thick)
    legs = merge([box(0.05, 0.05, height - thick).at(*spot) for spot in corners(width * 0.7, depth * 0.7)])
    bodies = [scenery("table", top.at(z=-thick), legs.at(z=-height)), *_room(dice, -height, width, depth)]
    return [replace(body, pose=pose_of(0, (x, y, 0)) @ body.pose) for body in bodies]


def _room(dice: Dice, level: float, width: float, depth: float) -> list[Body]:
    """A floor at that level, with walls and furniture outside a rectangle about the origin."""
    bodies = [scenery("floor", box(12, 12, 0.01).at(z=level - 0.01))]
    for heading, away, odds in ((0, depth, 0.65), (90, width, 0.4), (270, width, 0.4)):
        if dice.chance(odds):
            wall = _wall(dice, level).at(
                y=away / 2 + dice.choice([0.02, dice.log(0.05, 2.5), dice(0.5, 2.5)])
            )
            bodies.append(scenery("wall", wall.turned("z", heading)))
    for _ in range(dice.choice([0, 2, 3, 5, 8])):
        name, heading = dice.pick(**_FURNITURE, fixture=3), dice.choice([0, 0, 90, 180, 270])
        shape = (_fixture(dice) if name == "fixture" else BUILDERS[name](dice)).grounded()
        away, along = (width, depth) if heading % 180 else (depth, width)
        pose = pose_of(dice.choice([0, dice.gauss(0, 30), dice(0, 360)]))
        front = (shape.vertices @ pose[:3, :3].T)[:, 1].min()
        pose[:3, 3] = dice(-0.6, 0.6) * (along + 1), away / 2 - front + dice.log(0.02, 1.2), level
        bodies.append(Body(name, Kind.SCENERY, shape, pose_of(heading) @ pose))
    return bodies


def _wall(dice: Dice, level: float) -> Mesh:
    """Its face is at y = 0, with skirting, ducts and panels."""
    meshes = [box(12, 0.02, 3).at(y=0.01, z=level)]
    for _ in range(dice.randint(0, 3)):
        width, height = dice.choice(
            [(12, dice(0.03, 0.12)), (dice(0.03, 0.3), 3), (dice(0.3, 1), dice(0.3, 1))]
        )
        z = level + dice.choice([0, dice(0, 1.5)])
        meshes.append(box(width, dice(0.01, 0.04), height).at(x=dice(-1, 1), z=z))
    return merge(meshes)


def _fixture(dice: Dice) -> Shape:
    """Posts, beams and casings, as stand round a robot's cell."""
    height, thick = dice(0.7, 2), dice.log(0.015, 0.08)
    meshes = [cylinder(thick / 2, height, power=dice.choice([2, 20]))]
    for _ in range(dice.randint(0, 3)):
        beam = box(dice(0.3, 1.2), thick, thick)
        casing = cushion(dice(0.2, 0.7), dice(0.05, 0.4), dice(0.2, 0.6), dice(4, 20))
        meshes.append(dice.choice([beam, beam.turned("y", dice(0, 180)), casing]).at(z=height * dice(0, 1)))
    return Shape().add("background", *meshes)


SITES: dict[str, Callable[[Dice], Site]] = {
    "table": table,
    "floor": floor,
    "shelf": shelf,
    "seat": seat,
    "bin": bin_or_carton,
}
