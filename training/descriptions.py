"""Describes a class as a person would from memory: ranges are off, and parts misnamed or forgotten."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp, hypot, log

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.prior import ObjectClass, Relation
from dcc_perception.recognition.prior.description import PART_SIDES, Range
from training.clouds import Clouds
from training.shapes.shape import Dice

MOST_PARTS = 9
# Words that people take for one another.
_MIXED_UP = (
    ("lump", "pillow", "pouch", "body"),
    ("lump", "housing", "case", "body"),
    ("body", "container", "barrel", "housing"),
    ("case", "housing", "cabinet", "container", "pages", "frame"),
    ("lid", "cap", "seal", "door", "valve"),
    ("foot", "base", "leg", "dish"),
    ("stem", "pole", "neck", "shaft", "leg", "arm"),
    ("spout", "pipe", "neck"),
    ("blade", "paddle", "scoop", "head", "tines"),
    ("handle", "ring", "arm", "headband"),
    ("handle", "barrel", "shaft", "pole"),
    ("head", "housing", "lump", "cap", "shade", "wheel"),
    ("container", "scoop", "dish", "shade", "crown", "pouch"),
    ("seat", "tabletop", "shelf", "mattress", "pillow"),
    ("control_panel", "keyboard", "dial", "screen"),
)
_ANY_MASS = ("lump", "lump", "housing", "body", "case")
_IMAGINED = (
    *("handle", "handle", "lid", "lid", "base", "base", "cap", "foot", "cable", "stem", "shaft", "head"),
    *("leg", "ring", "neck", "container", "housing", "control_panel", "screen", "dial", "wheel", "spout"),
)
# The keys of `size` and of `proportions` that a person fills in, and how often.
_STATED = {
    (("width", "height"), ("height", "depth")): 36,
    (("width", "depth", "height"), ()): 24,
    (("width", "height"), ("depth",)): 10,
    (("width", "height"), ()): 10,
    (("width", "depth", "height"), ("height", "depth")): 8,
    (("width",), ("height", "depth")): 4,
    (("width",), ()): 2,
    (("height",), ()): 2,
    ((), ("height", "depth")): 2.5,
    ((), ()): 3.5,
}
_SIDES = ("width", "depth", "height")
_BROAD = 0.15  # the share of classes that come in many sizes
_SMALL_PART = 0.3  # of the object's length


def describe(clouds: Clouds, rows: Sequence[int], part_names: Sequence[str], dice: Dice) -> ObjectClass:
    """From the facts of a few instances."""
    sloppiness = dice.choice([0.5, 1, 1, 1.6])
    sides, counts = np.log(clouds["usual_extents"][rows]), clouds["counts"][rows]
    tipped = dice.choice([clouds["tipped"][rows[0]]] * 3 + [ObjectClass.tipped, dice.log(0.02, 0.5)])
    if dice.chance(0.05):
        # They think of it in another pose.
        sides, tipped = np.roll(sides, dice.choice([1, 2]), axis=1), dice.choice([tipped, 0.3, 0.5])
        sides[:, :2] = -np.sort(-sides[:, :2])
    lengths = clouds["part_extents"][rows, :, 0].max(axis=0) / exp(sides.max())
    words, (parts, optional, rare) = _part_lists(
        (counts > 0).mean(axis=0), lengths, part_names, sloppiness, dice
    )
    row = rows[0]
    shown = {word: part for word, part in words.items() if word in parts and counts[0, part]}
    size, proportions = _ranges(sides, sloppiness, dice)
    part_sizes, part_proportions = {}, {}
    if dice.chance(0.2):
        for word, part in shown.items():
            own = np.log(clouds["part_extents"][row, part].astype(float).clip(min=1e-3))
            stated = PART_SIDES[: dice.choice([0, 1, 2, 2, 3])]
            if dice.chance(0.2):
                own -= (sides.max(), own[0], own[0])
                part_proportions[word] = _part_ranges(stated, own, sloppiness, dice)
            else:
                part_sizes[word] = _part_ranges(stated, own, sloppiness, dice)
    counted = dice.choice([0, 0, 0.5, 0.8])
    pieces = {word: dice.choice([int(counts[0, part])] * 9 + [1, 2]) for word, part in shown.items()}
    return ObjectClass(
        "",
        parts,
        optional,
        rare,
        size=size,
        proportions=proportions,
        counts={word: (n, n + dice.chance(0.1)) for word, n in pieces.items() if dice.chance(counted)},
        relations=_relations(shown, clouds["part_centres"][row], exp(sides[0, 2]), dice),
        tipped=float(tipped),
        part_sizes=part_sizes,
        part_proportions=part_proportions,
    )


def edited(entry: ObjectClass, dice: Dice) -> ObjectClass:
    """As a user might change a shipped class, by a hair or by a good deal."""
    error = dice.choice([0.005, 0.03, 0.08, 0.15])

    def moved(ranges: dict[str, Range]) -> dict[str, Range]:
        ends = {
            side: sorted(end * exp(dice.gauss(0, error)) for end in span) for side, span in ranges.items()
        }
        return {side: (low, high) for side, (low, high) in ends.items() if not dice.chance(error / 2)}

    lost = {part for part in entry.optional_parts + entry.rare_parts if dice.chance(2 * error)}
    entry = entry.within(set(entry.all_parts) - lost)
    if (part := dice.choice(_IMAGINED)) not in entry.all_parts and dice.chance(3 * error):
        if dice.chance(0.5):
            entry = replace(entry, optional_parts=(*entry.optional_parts, part))
        else:
            entry = replace(entry, rare_parts=(*entry.rare_parts, part))
    return replace(
        entry,
        size=moved(entry.size),
        proportions=moved(entry.proportions),
        counts={} if dice.chance(2 * error) else entry.counts,
        relations=() if dice.chance(2 * error) else entry.relations,
        tipped=dice.log(0.01, 0.5) if dice.chance(2 * error) else entry.tipped,
    )


def _part_lists(
    shares: Floats, lengths: Floats, names: Sequence[str], sloppiness: float, dice: Dice
) -> tuple[dict[str, int], list[tuple[str, ...]]]:
    """The part that each word means; and the expected, optional and rare words."""
    words: dict[str, int] = {}
    kinds: dict[str, int] = {}
    for part in sorted(np.flatnonzero(shares).tolist(), key=lambda part: -lengths[part]):
        word, forgotten = names[part], (0.4 if lengths[part] < _SMALL_PART else 0.12) * sloppiness
        if words and dice.chance(forgotten):
            continue
        if dice.chance(0.22 * sloppiness) and (groups := [group for group in _MIXED_UP if word in group]):
            word = dice.choice(dice.choice(groups))
        elif dice.chance(0.05 * sloppiness):
            word = dice.choice(_IMAGINED if words else _ANY_MASS)
        odds = (1, 0, 0) if not words else (8, 1.6, 0.4) if shares[part] == 1 else (1.2, 6, 2.5)
        kinds.setdefault(word, dice.choices(range(3), odds)[0])
        words.setdefault(word, part)
    for _ in range(dice.choice([0, 0, 0, 1, 1, 2, 3])):
        kinds.setdefault(dice.choice(_IMAGINED), dice.choices(range(3), (0.7 * sloppiness, 5, 3))[0])
    listed = list(kinds.items())[:MOST_PARTS]
    return words, [tuple(word for word, own in listed if own == kind) for kind in range(3)]


def _ranges(sides: Floats, sloppiness: float, dice: Dice) -> tuple[dict[str, Range], dict[str, Range]]:
    """`sides` are `[instances, 3]`, in logs."""
    room = dice.log(0.35, 1.1) if dice.chance(_BROAD) else dice.log(0.04, 0.42)
    # The instances at hand lie anywhere in the class's true range, and its size is misjudged as a whole.
    shift = dice.uniform(-0.85, 0.85) * room + dice.gauss(0, 0.05 * sloppiness)
    errors = [
        dice.gauss(0, 0.4 if dice.chance(0.05) else 0.04 * sloppiness + min(room, 0.5) / 4) for _ in _SIDES
    ]
    sides = sides + errors + shift
    ratios = sides - sides[:, :1]
    ratios[:, 1] = ratios[:, 1].clip(max=0)

    def stated(keys: Sequence[str], logs: Floats, room: float) -> dict[str, Range]:
        middles, spreads = logs.mean(axis=0).tolist(), (np.ptp(logs, axis=0) / 2).tolist()
        halves = [hypot(spread, room * dice.log(0.7, 1.6)) for spread in spreads]
        spans = {key: (exp(m - h), exp(m + h)) for key, m, h in zip(_SIDES, middles, halves, strict=True)}
        return {key: spans[key] for key in keys}

    size, proportions = dice.choices(list(_STATED), list(_STATED.values()))[0]
    return stated(size, sides, room), stated(
        proportions, ratios, hypot(0.05, min(0.8 * room, dice.log(0.3, 0.8)))
    )


def _part_ranges(keys: Sequence[str], logs: Floats, sloppiness: float, dice: Dice) -> dict[str, Range]:
    ranges = {}
    for key, own in zip(keys, logs.tolist(), strict=False):
        room = log(dice.log(1.15, 1.7))
        middle = own + dice.uniform(-0.7, 0.7) * room + dice.gauss(0, 0.15 * sloppiness)
        ranges[key] = exp(middle - room), exp(middle + room)
    return ranges


def _relations(shown: dict[str, int], centres: Floats, height: float, dice: Dice) -> tuple[Relation, ...]:
    relations = []
    for _ in range(dice.choice([0, 0, 1, 2]) * (len(shown) > 1)):
        larger, smaller = sorted(dice.sample(list(shown), 2), key=list(shown).index)
        x, y, z = (centres[shown[smaller]] - centres[shown[larger]]).tolist()
        if abs(z) > max(0.2 * height, hypot(x, y) / 2):
            relations.append(
                Relation(smaller, "above", larger) if z > 0 else Relation(larger, "above", smaller)
            )
        else:
            relations.append(Relation(smaller, "beside", larger))
    return tuple(dict.fromkeys(relations))
