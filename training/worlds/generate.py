"""Draws a whole scene: a site, the objects on it, and whoever is about."""

import numpy as np

from training.shapes.shape import Dice
from training.worlds import agents
from training.worlds.arrangements import ARRANGEMENTS
from training.worlds.heap import Heap
from training.worlds.sites import SITES, cable
from training.worlds.world import World

_PLUGGED_IN = ("keyboard", "laptop", "display", "lamp")
_SITE_ODDS = {"table": 12, "bin": 6, "floor": 2, "shelf": 2, "seat": 1.2}
_IN_THE_OPEN = {
    "spaced": 10,
    "strewn": 12,
    "apart": 15,
    "crowded": 3,
    "stacked": 5,
    "piled": 3,
    "small_parts": 1,
    "packed": 2.2,
    "bare": 0.6,
}
_ARRANGEMENT_ODDS = {
    "bin": {"piled": 5, "small_parts": 2.5, "packed": 3.5, "leaning": 0.6, "crowded": 0.5, "bare": 0.4},
    "shelf": {"crowded": 3, "stacked": 2, "packed": 2.5, "leaning": 3, "piled": 1.5, "bare": 0.4},
}


def generate_world(dice: Dice, site: str | None = None, arrangement: str | None = None) -> World:
    """`site` is a key of `SITES`, and `arrangement` one of `ARRANGEMENTS`; each is drawn if not given."""
    place = SITES[site or dice.pick(**_SITE_ODDS)](dice)
    arrangement = arrangement or dice.pick(**_ARRANGEMENT_ODDS.get(place.name, _IN_THE_OPEN))
    heap = Heap(place, dice)
    ARRANGEMENTS[arrangement](heap, dice)
    bodies = [*heap.bodies, *place.bodies]
    if place.name == "table" and arrangement in ("spaced", "crowded") and dice.chance(0.6):
        for body in heap.bodies:
            if dice.chance(0.8 if body.name in _PLUGGED_IN else 0.08):
                x, y, _ = body.vertices[body.shape.vertices[:, 1].argmax()]
                bodies.append(cable(dice, x, y, dice(0, 2 * np.pi)))
    if place.name != "shelf":
        near = dice.choice(heap.bodies).vertices if heap.bodies else np.zeros((1, 3))
        target = near[near[:, 2].argmax()]
        if dice.chance(0.17):
            bodies.append(agents.reaching_hand(dice, target))
        if dice.chance(0.3):
            aside = np.array([dice.gauss(0, 0.15), dice.gauss(0.1, 0.15), 0])
            bodies.append(agents.robot_arm(dice, place, target + aside))
        if dice.chance(0.07):
            bodies.append(agents.bystander(dice, place))
    return World(place, arrangement, bodies)
