"""The ways that objects come to lie. Each fills a heap."""

from collections.abc import Callable

import numpy as np

from dcc_perception.arrays import Floats
from training.shapes.mesh import rotation
from training.shapes.resting import resting_turn
from training.shapes.shape import Dice
from training.worlds.heap import Heap
from training.worlds.things import draw_object
from training.worlds.world import Body

_ON_THE_GROUND = 0.004
_ALWAYS_UPRIGHT = ("display", "laptop", "keyboard", "lamp")


def spaced(heap: Heap, dice: Dice) -> None:
    """A tidy desk, with much that is flat or thin."""
    assortment = dice.pick(desk=3, office=2, household=0.7)
    bodies = [draw_object(dice, assortment, _longest(heap, 0.7)) for _ in range(dice.randint(5, 20))]
    # The largest first, or they would find no room.
    for body in sorted(bodies, key=lambda body: -np.ptp(body.shape.vertices, axis=0)[:2].prod()):
        _stand(heap, dice, body, 1, tumbled=0.12)


def strewn(heap: Heap, dice: Dice) -> None:
    """Small things far apart, of which a depth camera sees little."""
    for _ in range(dice.randint(10, 26)):
        assortment = dice.pick(utensils=5, desk=3, stock=1.5)
        _stand(heap, dice, draw_object(dice, assortment, _longest(heap, 0.27)), 1, tumbled=0.1)


def apart(heap: Heap, dice: Dice) -> None:
    """A few things with handles and stems, each by itself."""
    for _ in range(dice.randint(2, 7)):
        body = draw_object(dice, "jointed", _longest(heap, 0.5))
        _stand(heap, dice, body, 0.8, tumbled=0.1, touching=0)


def crowded(heap: Heap, dice: Dice) -> None:
    """Standing close, so that they touch and hide each other."""
    assortment, spread = dice.pick(household=3, stock=2, vessels=1), dice(0.25, 0.7)
    for _ in range(dice.randint(2, 13)):
        _stand(heap, dice, draw_object(dice, assortment, _longest(heap, 0.4)), spread, tumbled=0.3)


def stacked(heap: Heap, dice: Dice) -> None:
    """Towers, nests of vessels, and things put in or on others."""
    spread = dice(0.25, 0.7)
    for _ in range(dice.randint(1, 6)):
        assortment = dice.pick(stock=5, vessels=1.5, household=1)
        body = draw_object(dice, assortment, _longest(heap, 0.35))
        below = _stand(heap, dice, body, spread, tumbled=0.1 if assortment == "vessels" else 0.7)
        for _ in range(dice.choice([0, 1, 1, 2, 3])):
            if below is None:
                break
            low, high = below.vertices.min(axis=0), below.vertices.max(axis=0)
            x, y, _ = (low + high) / 2
            if dice.chance(0.5 if assortment == "vessels" else 0.12):
                below = heap.put(body, rotation("z", dice.gauss(0, 10)) @ below.pose[:3, :3], x, y)
                continue
            longest = max(0.1, (high - low)[:2].max() * dice(0.8, 1.4))
            body = draw_object(dice, dice.pick(stock=5, household=2), longest)
            heading = dice.choice([_heading(below) + dice.gauss(0, 4), dice(0, 360)])
            slip = dice.choice([0.04, 0.12, 0.2])
            dx, dy = (dice.gauss(0, side * slip) for side in (high - low)[:2])
            turn = rotation("z", heading) @ _attitude(body, dice, 0.6)
            below = heap.put(body, turn, x + dx, y + dy, settle=dice.chance(0.25))


def piled(heap: Heap, dice: Dice) -> None:
    assortment = dice.pick(household=3, stock=2)
    _pour(heap, dice, assortment, _longest(heap, dice(0.16, 0.32)), dice.randint(3, 20))


def small_parts(heap: Heap, dice: Dice) -> None:
    _pour(heap, dice, "parts", _longest(heap, dice(0.06, 0.2)), dice.randint(5, 28))


def packed(heap: Heap, dice: Dice) -> None:
    """Side by side in rows, as goods are on a shelf or in a carton."""
    site, longest = heap.site, _longest(heap, dice(0.14, 0.32))
    width, depth = (side if site.walled else min(side, dice(0.15, 0.5)) for side in (site.width, site.depth))
    tumbled = dice.choice([0.1, 0.5, 1])
    gap, repeats, back = dice.log(0.002, 0.025), dice(0, 0.6), depth / 2 - 0.005
    while back > 0.03 - depth / 2 and len(heap.bodies) < 22:
        left, deepest, body = 0.005 - width / 2, 0.03, None
        while left < width / 2 - 0.03:
            if body is None or not dice.chance(repeats):
                body = draw_object(dice, dice.pick(stock=5, household=1), longest)
                attitude = rotation("z", dice.choice([0, 90])) @ _attitude(body, dice, tumbled)
            turn = rotation("z", dice.gauss(0, 2.5)) @ attitude
            across, along, _ = np.ptp(body.shape.vertices @ turn.T, axis=0)
            if heap.put(body, turn, left + across / 2, back - along / 2 - dice(0, gap), highest=0.06):
                left, deepest = left + across, max(deepest, along)
            else:
                left, body = left + 0.012, None
            left += dice(0.002, gap + 0.002)
        back -= deepest + gap


def leaning(heap: Heap, dice: Dice) -> None:
    """Flat goods on edge against a site's sides, or against each other, and more between them."""
    site = heap.site
    for side in (-1, 1):
        edge, lean = site.width / 2 - 0.006, dice(0, 25)
        for _ in range(dice.choice([0, 1, 1, 2, 4])):
            body = draw_object(dice, "stock", _longest(heap, min(site.depth, 0.3)))
            # Its shortest side goes across, and its longest up or along.
            order = np.argsort(np.ptp(body.shape.vertices, axis=0))
            attitude = np.eye(3)[order]
            attitude[0] *= np.linalg.det(attitude)
            turn = rotation("y", side * lean) @ rotation("x", dice.choice([0, 90])) @ attitude
            across, along, _ = np.ptp(body.shape.vertices @ turn.T, axis=0)
            y = dice(-0.45, 0.45) * max(site.depth - along, 0)
            if heap.put(body, turn, side * (edge - across / 2), y, highest=0.03):
                edge -= np.ptp(body.shape.vertices, axis=0).min() / np.cos(np.radians(lean)) + 0.008
    for _ in range(dice.randint(1, 4)):
        _stand(heap, dice, draw_object(dice, "household", _longest(heap, 0.25)), 0.5, tumbled=0.5)


def bare(heap: Heap, dice: Dice) -> None:
    """Nothing, or one thing."""
    if dice.chance(0.6):
        _stand(heap, dice, draw_object(dice, "household", _longest(heap, 0.65)), 0.5, tumbled=0.4)


def _pour(heap: Heap, dice: Dice, assortment: str, longest: float, count: int) -> None:
    spread = (
        dice(0.4, 0.9)
        if heap.site.walled
        else min(longest * dice(0.25, 0.5) * count**0.5 / heap.site.width, 1)
    )
    repeats, body = dice.choice([0, 0, 0.3, 0.9]), None
    for _ in range(count):
        if body is None or not dice.chance(repeats):
            body = draw_object(dice, assortment, longest)
        attitude = _attitude(body, dice, 1)
        for _ in range(3):
            turn = rotation("z", dice(0, 360)) @ attitude
            if heap.put(body, turn, *_spot(heap, dice, spread), settle=True, highest=0.11):
                break


def _stand(
    heap: Heap, dice: Dice, body: Body, spread: float, *, tumbled: float, touching: float = 0.2
) -> Body | None:
    """On a free spot, which is sought ever further from the middle."""
    attitude = _attitude(body, dice, tumbled)
    lowest = 0.03 if heap.site.name == "seat" else _ON_THE_GROUND
    if heap.bodies and dice.chance(touching) and (placed := _nudged(heap, dice, body, attitude, lowest)):
        return placed
    for widening in np.linspace(1, 1.8, 8):
        facing_front = body.name in _ALWAYS_UPRIGHT and dice.chance(0.7)
        turn = rotation("z", dice.gauss(0, 30) if facing_front else dice(0, 360)) @ attitude
        if placed := heap.put(body, turn, *_spot(heap, dice, min(spread * widening, 1)), highest=lowest):
            return placed
    return None


def _nudged(heap: Heap, dice: Dice, body: Body, attitude: Floats, highest: float) -> Body | None:
    """Against something that stands there already, square to it or not."""
    neighbour = dice.choice(heap.bodies)
    side = _heading(neighbour) + dice.choice([0, 90, 180, 270])
    turn = rotation("z", dice.choice([side + dice.gauss(0, 4), dice(0, 360)])) @ attitude
    way = rotation("z", side + dice.choice([0, dice.gauss(0, 30)]))[:, 0]
    apart = (np.ptp(neighbour.vertices @ way) + np.ptp(body.shape.vertices @ turn.T @ way)) / 2
    middle = (neighbour.vertices.min(axis=0) + neighbour.vertices.max(axis=0)) / 2
    for gap in np.arange(-0.02, 0.015, 0.005):
        x, y, _ = middle + way * (apart + gap)
        if placed := heap.put(body, turn, x, y, highest=highest):
            return placed
    return None


def _attitude(body: Body, dice: Dice, tumbled: float) -> Floats:
    if body.name in _ALWAYS_UPRIGHT or not dice.chance(tumbled):
        return np.eye(3)
    return resting_turn(body.shape.vertices, dice.numpy().normal(size=3))


def _heading(body: Body) -> float:
    """Degrees, of the first of its own axes that lies about level."""
    x, y, _ = next(axis for axis in body.pose[:3, :3].T if abs(axis[2]) < 0.7)
    return float(np.degrees(np.arctan2(y, x)))


def _spot(heap: Heap, dice: Dice, spread: float) -> tuple[float, float]:
    return dice(-0.5, 0.5) * spread * heap.site.width, dice(-0.5, 0.5) * spread * heap.site.depth


def _longest(heap: Heap, wanted: float) -> float:
    return min(wanted, max(heap.site.width, heap.site.depth) * 0.8)


ARRANGEMENTS: dict[str, Callable[[Heap, Dice], None]] = {
    arrange.__name__: arrange
    for arrange in (spaced, strewn, apart, crowded, stacked, piled, small_parts, packed, leaning, bare)
}
