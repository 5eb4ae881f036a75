"""Boxes with doors. An appliance's shell is a `housing`; furniture's is a `cabinet`."""

import numpy as np

from training.shapes.fittings import board, four_legs, knob, open_shell, pull, ring, stubs
from training.shapes.mesh import Mesh, box, cylinder, merge
from training.shapes.shape import Dice, Shape

Opening = tuple[float, float, float, float]  # left, right, bottom, top


def _hang_door(
    dice: Dice,
    shape: Shape,
    opening: Opening,
    front: float,
    *,
    thick: float,
    hinge: str,
    grip: Mesh | None,
    swing: float,
) -> None:
    """A door over an opening in the plane y = front, hinged left, right or at the bottom."""
    left, right, bottom, top = opening
    width, height = right - left, top - bottom
    leaf = Shape().add("door", board(dice, width - 0.006, thick, height - 0.006).at(y=-thick / 2))
    if grip:
        reach = float(np.ptp(grip.vertices[:, 2])) / 2 + 0.03
        across = {"left": 1, "right": -1, "bottom": 0}[hinge] * (width / 2 - 0.045)
        level = height - dice(0.04, 0.14) if hinge == "bottom" else dice(reach, height - reach)
        leaf.add("handle", grip.at(across, -thick, level))
    axis, angle, pivot = {
        "left": ("z", -swing, -width / 2),
        "right": ("z", swing, width / 2),
        "bottom": ("x", min(swing, 90), 0),
    }[hinge]
    shape.pieces += leaf.mapped(
        lambda mesh: mesh.turned(axis, angle, (pivot, 0, 0)).at((left + right) / 2, front, bottom)
    ).pieces


def _swing(dice: Dice, probability: float = 0.15) -> float:
    return dice(15, 110) if dice.chance(probability) else 0


def _shelves(width: float, depth: float, bottom: float, top: float, count: int) -> list[Mesh]:
    return [box(width, depth, 0.016).at(z=z) for z in np.linspace(bottom, top, count + 2)[1:-1]]


def _stand(dice: Dice, shape: Shape, width: float, depth: float, *, plinth: float) -> Shape:
    if dice.chance(plinth):
        rise = dice(0.04, 0.11)
        return shape.add("base", box(width, depth - 0.05, rise).at(y=0.025, z=-rise))
    if dice.chance(0.4):
        shape.add("foot", *stubs(width * 0.85, depth * 0.8, dice(0.012, 0.03), dice(0.01, 0.03)))
    return shape


def microwave(dice: Dice) -> Shape:
    width = dice(0.42, 0.76)
    height, depth = width * dice(0.48, 0.72), width * dice(0.55, 0.9)
    panel, thick = width * dice(0.16, 0.3), dice(0.015, 0.04)
    split, front = width / 2 - panel, -depth / 2
    shell = open_shell(width, depth, height, dice(0.005, 0.035))
    shape = Shape().add("housing", shell + box(panel, depth, height).at(x=split + panel / 2))
    controls = box(panel, thick, height)
    if dice.chance(0.4):
        controls = merge([controls, *(knob(0.015).at(z=z * height) for z in (0.3, 0.6))])
    shape.add("control_panel", controls.at(split + panel / 2, front - thick / 2))
    grip = pull(dice, height * dice(0.5, 0.8), upright=True) if dice.chance(0.7) else None
    opening = (-width / 2, split, 0, height)
    _hang_door(dice, shape, opening, front, thick=thick, hinge="left", grip=grip, swing=_swing(dice))
    if dice.chance(0.4):
        shape.add("shelf", cylinder(depth * 0.36, 0.01).at(x=-panel / 2, z=0.04))
    return _stand(dice, shape, width, depth, plinth=0)


def dishwasher(dice: Dice) -> Shape:
    width, depth, height = dice(0.48, 0.68), dice(0.52, 0.68), dice(0.68, 0.86)
    shell, top = open_shell(width, depth, height, dice(0.005, 0.04)), height
    if dice.chance(0.4):
        top -= dice(0.03, 0.13)
        shell += box(width, 0.04, height - top).at(y=-depth / 2 - 0.02, z=top)
    shape = Shape().add("housing", shell)
    grip = pull(dice, width * dice(0.3, 0.9), upright=False) if dice.chance(0.8) else None
    opening, thick = (-width / 2, width / 2, 0, top), dice(0.02, 0.06)
    swing = _swing(dice, 0.2)
    _hang_door(dice, shape, opening, -depth / 2, thick=thick, hinge="bottom", grip=grip, swing=swing)
    if dice.chance(0.25):
        shape.add("shelf", *_shelves(width * 0.9, depth * 0.9, 0, height, dice.randint(1, 2)))
    return _stand(dice, shape, width, depth, plinth=0.55)


def refrigerator(dice: Dice) -> Shape:
    style = dice.pick(stacked=4, single=2, twin=2.5, french=1)
    width = dice(0.55, 0.8) if style in ("stacked", "single") else dice(0.75, 1)
    depth, height = dice(0.52, 0.78), dice(0.95 if style == "single" else 1.45, 2)
    left, right, cut = -width / 2, width / 2, height * dice.choice([dice(0.28, 0.42), dice(0.6, 0.75)])
    seam = width * dice(-0.1, 0)
    doors: list[tuple[Opening, str]] = {  # type: ignore[assignment]
        "single": [((left, right, 0, height), "left")],
        "stacked": [((left, right, 0, cut), "left"), ((left, right, cut, height), "left")],
        "twin": [((left, seam, 0, height), "left"), ((seam, right, 0, height), "right")],
        "french": [
            ((left, right, 0, height / 3), "bottom"),
            ((left, 0, height / 3, height), "left"),
            ((0, right, height / 3, height), "right"),
        ],
    }[style]
    shape = Shape().add("housing", open_shell(width, depth, height, dice(0.01, 0.06)))
    thick, share, handled = dice(0.04, 0.1), dice(0.25, 0.7), dice.chance(0.85)
    for opening, hinge in doors:
        length = width * 0.7 if hinge == "bottom" else (opening[3] - opening[2]) * share
        grip = pull(dice, length, upright=hinge != "bottom") if handled else None
        swing = _swing(dice, 0.1) * (hinge != "bottom")
        _hang_door(dice, shape, opening, -depth / 2, thick=thick, hinge=hinge, grip=grip, swing=swing)
    if dice.chance(0.6):
        shape.add("shelf", *_shelves(width * 0.92, depth * 0.9, 0, height, dice.randint(1, 4)))
    return _stand(dice, shape, width, depth, plinth=0.25)


def storage_furniture(dice: Dice) -> Shape:
    width, depth, height = dice.log(0.38, 2), dice(0.28, 0.65), dice.log(0.45, 2.1)
    wall, front = dice(0.012, 0.03), -depth / 2
    columns = max(1, round(width / dice(0.4, 0.9)))
    edges = np.linspace(-width / 2, width / 2, columns + 1)
    style = dice.pick(doors=4, drawers=3, mixed=3, open=2, niche=1)
    shell = open_shell(width, depth, height, wall, back=style != "open" or dice.chance(0.7))
    if dice.chance(0.45):
        shell += box(width + dice(0.01, 0.07), depth + 0.05, dice(0.02, 0.05)).at(y=-0.02, z=height)
    dividers = [box(wall, depth, height).at(x=x) for x in edges[1:-1]] * dice.chance(0.6)
    shape = Shape().add("cabinet", merge([shell, *dividers]))
    cut = height * {"drawers": 0, "mixed": dice(0.5, 0.82), "niche": dice(0.5, 0.8)}.get(style, 1)
    small, handled = dice.chance(0.4), dice.chance(0.75)
    if cut and (style == "open" or dice.chance(0.7)):
        shelves = _shelves(width, depth * 0.95, 0, cut, max(1, int(cut / dice(0.3, 0.5))))
        if style == "open" and dice.chance(0.6):
            shelves = [shelf + _stock(dice, width, depth).at(z=shelf.vertices[0, 2]) for shelf in shelves]
        shape.add("shelf", *shelves)
    if cut and style not in ("open", "niche"):
        grip = knob(0.015) if small else pull(dice, min(cut / 2, dice(0.08, 0.3)), upright=True)
        leaves = np.linspace(-width / 2, width / 2, max(1, round(width / dice(0.35, 0.6))) + 1)
        for index, (left, right) in enumerate(zip(leaves, leaves[1:], strict=False)):
            hinge, swing = ("left", "right")[index % 2], _swing(dice, 0.08)
            _hang_door(
                dice, shape, (left, right, 0, cut), front,
                thick=wall, hinge=hinge, grip=grip if handled else None, swing=swing,
            )  # fmt: skip
    if cut < height:
        levels = np.linspace(cut, height, min(6, max(1, int((height - cut) / dice(0.16, 0.3)))) + 1)
        grip = knob(0.015) if small else pull(dice, dice(0.08, 0.28), upright=False)
        fitting = ("ring", ring(0.03, 0.03, 0.005).at(y=-0.015)) if dice.chance(0.06) else None
        drawer = _drawer(width / columns - 0.01, depth, levels[1] - cut - 0.008, dice.chance(0.7))
        for x in (edges[:-1] + edges[1:]) / 2:
            for z in levels[:-1]:
                y = front - (depth * dice(0.2, 0.7) if dice.chance(0.04) else 0)
                shape.add("drawer", drawer.at(x, y, z))
                part, mesh = fitting or ("handle", grip)
                shape.add(part, *[mesh.at(x, y - 0.018, z + (levels[1] - cut) / 2)] * handled)
    if dice.chance(0.3):
        rise = dice(0.05, 0.25)
        legs = four_legs(dice, width - 0.06, depth - 0.06, rise, dice(0.03, 0.06))
        return shape.add("leg", *(leg.at(z=-rise) for leg in legs))
    return _stand(dice, shape, width, depth, plinth=0.4)


def _stock(dice: Dice, width: float, depth: float) -> Mesh:
    """Rows of things on a shelf."""
    rows = [box(width * dice(0.1, 0.35), depth * dice(0.5, 0.9), dice(0.08, 0.26)) for _ in range(3)]
    return merge([row.at(width * dice(-0.32, 0.32)) for row in rows])


def _drawer(width: float, depth: float, height: float, with_tray: bool) -> Mesh:
    face = box(width, 0.018, height).at(y=-0.009)
    sides = [box(0.01, depth * 0.9, height * 0.75).at(x=x * width) for x in (-0.45, 0.45)]
    tray = merge([box(width * 0.9, depth * 0.9, 0.01), *sides]).at(y=depth * 0.45, z=0.02)
    return face + tray if with_tray else face
