"""Which parts an invented class may have, and where they tend to sit."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

from training.shapes import BUILDERS, forms
from training.shapes.mesh import Mesh
from training.shapes.shape import Dice, Shape

Builder = Callable[[Dice], Shape]
Role = Literal["solid", "rod", "hatch", "end"]
_ANYWHERE = {"top": 1.0, "side": 1.3, "bottom": 0.5}
_ON_TOP, _BESIDE, _BELOW = {"top": 1.0}, {"side": 1.0}, {"bottom": 1.0}
_SHOWN, _UPRIGHT = {"top": 1.0, "side": 1.5}, {"top": 1.0, "bottom": 1.0}
_ALONE = {"one": 8.0, "mirrored": 1.0, "opposite": 1.0}
_SEVERAL = {"four": 4.0, "three": 1.5, "mirrored": 1.5, "one": 0.5}
# These lie towards +x in the tools that have them.
_WORKING_ENDS = ("blade", "scoop", "paddle", "tines", "head")
LENT = "lent"  # stands for any part of a shipped class


class Rule(NamedTuple):
    part: str
    form: Callable[[Dice], Mesh] | None  # None takes the piece from a shipped class
    role: Role
    # Its odds: of being an object's core, of sitting on a solid, and of sitting at a rod's tip.
    core: float
    on_solid: float
    on_tip: float
    size: tuple[float, float]  # its longest side, against its host's
    sites: Mapping[str, float] = _ANYWHERE
    copies: Mapping[str, float] = _ALONE
    flush: bool = False  # it is centred on a face, and sized against that


RULES = (
    Rule("lump", forms.lump, "solid", 24, 1, 1.2, (0.3, 0.8)),
    Rule("housing", forms.housing, "solid", 17, 1.2, 1.5, (0.3, 0.8)),
    Rule("body", forms.body, "solid", 9, 0.5, 0.7, (0.3, 0.8)),
    Rule("barrel", forms.barrel, "solid", 6, 3, 1.5, (0.3, 1.1)),
    Rule("container", forms.container, "solid", 10, 0.8, 2, (0.3, 0.8)),
    Rule(LENT, None, "solid", 13, 4, 2, (0.3, 1)),
    Rule("handle", forms.grip, "rod", 17, 8, 1, (0.45, 1.5), copies={"one": 6, "mirrored": 2, "opposite": 1}),
    Rule("shaft", forms.rod, "rod", 0, 2, 4, (0.25, 1)),
    Rule("pole", forms.rod, "rod", 0, 1.5, 0, (0.7, 3), _UPRIGHT),
    Rule("stem", forms.post, "rod", 0, 2, 0, (0.15, 1.1), _UPRIGHT),
    Rule("neck", forms.plug, "rod", 0, 1.5, 0, (0.15, 0.45), _ON_TOP),
    Rule("pipe", forms.nozzle, "rod", 0, 0.6, 0.3, (0.5, 1.3), _ON_TOP),
    Rule("handle", forms.loop, "end", 0, 10, 0.7, (0.35, 0.95), _SHOWN, {"one": 6, "opposite": 1.5}),
    Rule("handle", forms.pull, "end", 0, 1.2, 0, (0.08, 0.35), _BESIDE),
    Rule("ring", forms.ring, "end", 0.6, 1, 1.5, (0.2, 0.6)),
    Rule("spout", forms.nozzle, "end", 0, 3, 0, (0.25, 1), {"side": 4, "top": 1}),
    Rule("head", forms.knob, "end", 0, 2, 8, (0.25, 0.7), {"top": 2, "side": 1}),
    *(Rule(part, None, "end", 0, 0.4, 2.4, (0.35, 1.3)) for part in _WORKING_ENDS),
    Rule("cap", forms.plug, "end", 0, 2, 0.7, (0.1, 0.3), {"top": 4, "side": 1}),
    Rule("lid", forms.cover, "end", 0, 3, 0, (0.5, 1.05), _ON_TOP, flush=True),
    Rule("base", forms.stand, "end", 0, 2.5, 1.5, (0.8, 1.25), _BELOW, flush=True),
    Rule("foot", forms.stand, "end", 0, 1, 0.7, (0.4, 0.8), _BELOW, flush=True),
    Rule("foot", forms.plug, "end", 0, 1, 0, (0.05, 0.15), _BELOW, _SEVERAL),
    Rule("leg", forms.rod, "end", 0, 3, 0.3, (0.3, 1.2), _BELOW, _SEVERAL),
    Rule("wheel", forms.disc, "end", 0, 1, 0.3, (0.15, 0.4), _BESIDE, {"opposite": 2, "both": 3}),
    Rule("dial", forms.disc, "end", 0, 0.5, 0, (0.12, 0.3), _SHOWN),
    Rule("control_panel", forms.buttons, "end", 0, 1.2, 0, (0.3, 0.8), _SHOWN, flush=True),
    Rule("door", forms.panel, "hatch", 0, 0.8, 0, (0.6, 1), _BESIDE, flush=True),
    Rule("cable", forms.cord, "end", 0, 0.5, 0.2, (0.4, 1.2), _BESIDE),
)
# The odds that a part is lent. Most others are plain boards, rods or drums, which only their company names.
_LENT_ODDS = {"container": 12, "body": 8, "case": 6, "screen": 3, "keyboard": 3, "housing": 3, "pouch": 3}
_LENT_ODDS |= dict.fromkeys(("shade", "dish", "plant", "seat", "tabletop", "pillow", "door", "ring"), 2)
_LENT_ODDS |= dict.fromkeys(("cabinet", "crown", "dial", "earcup", "headband", "pipe", "mattress"), 1)
_SELDOM_LENT = 0.05
PULL = next(rule for rule in RULES if rule.form is forms.pull)._replace(sites=_ON_TOP, size=(0.1, 0.45))


def draw_rule(dice: Dice, place: str, classes: Sequence[str]) -> Rule:
    """`place` names one of a rule's odds. A piece is lent only by one of `classes`."""
    lent = {LENT, *(part for name in classes for part in _usual_parts(name))}
    usable = [rule for rule in RULES if rule.form or rule.part in lent]
    return dice.choices(usable, [getattr(rule, place) for rule in usable])[0]


def draw_builder(dice: Dice, rule: Rule, classes: Sequence[str]) -> Builder:
    if rule.form:
        return partial(_formed, rule.part, rule.form)
    offers = [(name, part) for name in classes for part in _usual_parts(name) if rule.part in (part, LENT)]
    parts = sorted({part for _, part in offers})
    [wanted] = dice.choices(parts, [_LENT_ODDS.get(part, _SELDOM_LENT) for part in parts])
    return partial(_lent, *dice.choice([offer for offer in offers if offer[1] == wanted]))


def _formed(part: str, form: Callable[[Dice], Mesh], dice: Dice) -> Shape:
    return Shape().add(part, form(dice))


def _lent(name: str, part: str, dice: Dice) -> Shape:
    while not (pieces := [mesh for own, mesh in BUILDERS[name](dice).pieces if own == part]):
        pass
    piece = dice.choice(pieces)
    return Shape().add(part, piece.turned("y", -90) if part in _WORKING_ENDS else piece).grounded()


@cache
def _usual_parts(name: str) -> list[str]:
    return sorted({part for seed in range(6) for part in BUILDERS[name](Dice(seed)).parts})
