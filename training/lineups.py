"""The classes that a batch's objects must choose among: the prior's, and others described for the occasion.

An object's own class is often left out, which teaches `unknown`.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dcc_perception.arrays import Floats, Ints
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.weights import Architecture
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from dcc_perception.recognition.prior.tables import tabulate
from training.clouds import Clouds, eldest
from training.descriptions import MOST_PARTS, describe, edited
from training.objects import CLUTTER, FRAGMENT, INVENTED, LOOKALIKE, SURFACE
from training.processes import gathered
from training.shapes.shape import Dice

NO_CLASS = -100  # which cross-entropy ignores
_ABSENT = -1e4
_TRIES = 100  # for a rival, of which a tiny pool may hold none
_EDITIONS = 150  # of the prior
_REDESCRIBED = 0.2  # how often an object of the prior's classes is described afresh, as a class of its own
_LEFT_OUT, _INVENTED_LEFT_OUT = 0.08, 0.25  # the second serves any class, where none is invented
# Among 48 described classes, each would be the true one about as often as each of the prior's. A user adds a
# class because it is about, so the score learns the odds of a shorter list.
_EVEN = 20


class Lineup(NamedTuple):
    """One row an object, so that processes can share it. Classes run on from the prior's to the described."""

    classes: Tensor  # its own; one past the last for `unknown`, or NO_CLASS
    favour: Tensor  # [classes + 1]: what to add to each score, for the odds by which the lineup was drawn
    edition: Tensor


class Lineups(nn.Module):
    def __init__(self, prior: PartPrior, architecture: Architecture) -> None:
        super().__init__()
        self._names, self._part_names = prior.names, architecture.part_names
        self._describes, dice = bool(architecture.reading_width), Dice(0)
        longest = (max(len(entry.all_parts) + 1, len(entry.relations)) for entry in prior.classes)
        self._room = max(MOST_PARTS, *longest)
        editions = [
            edited(entry, dice) for _ in range(_EDITIONS * self._describes) for entry in prior.classes
        ]
        for name, table in self._tables([*prior.classes, *editions])._asdict().items():
            self.register_buffer(name, table.unflatten(0, (-1, len(prior.classes))), persistent=False)

    def draw(self, clouds: Clouds, rows: Ints, pool: int, rng: np.random.Generator) -> Sequence[Tensor]:
        """A `Lineup`, then any described classes' tables. `rows` are pairs, from the first `pool` clouds."""
        names, shipped = clouds["name"][rows], len(self._names)
        nothing = shipped + len(rows) * self._describes
        place = {name: row for row, name in enumerate(self._names)}
        classes = np.array([place.get(name, nothing) for name in names])
        described: Sequence[Tensor] = ()
        if self._describes:
            classes, favour, described = self._with_described(clouds, rows, pool, classes, rng)
        else:
            classes[names == LOOKALIKE], favour = NO_CLASS, np.zeros((len(rows), nothing + 1), np.float32)
        odds = np.where((names == INVENTED) | (not self._describes), _INVENTED_LEFT_OUT, _LEFT_OUT)
        left_out = (rng.random(len(rows)) < odds) & (names != LOOKALIKE) & (classes < nothing)
        favour[left_out, classes[left_out]], classes[left_out] = _ABSENT, nothing
        edition = np.full(len(rows), rng.integers(len(self.get_buffer("slots"))))
        return *map(torch.from_numpy, (classes, favour, edition)), *described

    def forward(self, *items: Tensor) -> tuple[Lineup, PriorTables]:
        lineup, described = Lineup(*items[: len(Lineup._fields)]), items[len(Lineup._fields) :]
        tables = [self.get_buffer(name)[lineup.edition[:1]][0] for name in PriorTables._fields]
        if described:
            tables = [torch.cat([own, gathered(more)]) for own, more in zip(tables, described, strict=True)]
        return lineup, PriorTables(*tables)

    def _with_described(
        self, clouds: Clouds, rows: Ints, pool: int, classes: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Floats, PriorTables]:
        """One class an object: of each pair's family if it is to be described, and else of another's."""
        dice, shipped, names = Dice(int(rng.integers(2**62))), len(self._names), clouds["name"]
        classes, subjects = classes.copy(), rows.copy()
        favour = np.zeros((len(rows), shipped + len(rows) + 1), np.float32)
        for place, row in enumerate(rows.tolist()):
            own, pair = classes[place], slice(place, place + 2)
            is_new = names[row] in (INVENTED, LOOKALIKE) or (own < shipped and dice.chance(_REDESCRIBED))
            if is_new and not place % 2:
                favour[pair, own] += _ABSENT * (own < shipped)
                classes[pair] = shipped + place
            else:
                subjects[place] = _rival(names, pool, dice)
        # A second description of an object's class would be no wrong answer.
        firsts = eldest(clouds, subjects)
        akin = (eldest(clouds, rows)[:, None] == firsts) | (
            (names[rows, None] == names[subjects]) & np.isin(names[subjects], self._names)
        )
        akin &= classes[:, None] != shipped + np.arange(len(rows))
        favour[:, shipped:-1] = np.where(akin, _ABSENT, log(_EVEN / len(rows)))
        families = map(range, firsts, firsts + clouds["family_size"][subjects])
        known = (dice.sample(family, dice.randint(-(-len(family) // 2), len(family))) for family in families)
        return (
            classes,
            favour,
            self._tables([describe(clouds, some, self._part_names, dice) for some in known]),
        )

    def _tables(self, classes: Sequence[ObjectClass]) -> PriorTables:
        return PriorTables.of(tabulate(classes, self._part_names, self._room))


def _rival(names: Sequence[str], pool: int, dice: Dice) -> int:
    """A row that is described as often as in a pair."""
    for _ in range(_TRIES):
        row = dice.randrange(pool)
        if names[row] in (INVENTED, LOOKALIKE):
            break
        if names[row] not in (CLUTTER, FRAGMENT, SURFACE) and dice.chance(_REDESCRIBED):
            break
    return row
