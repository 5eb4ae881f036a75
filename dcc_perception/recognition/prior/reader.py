"""Reads a part prior from YAML, and checks it against a model's parts."""

from collections.abc import Collection, Sequence
from pathlib import Path

from dcc_perception.errors import suggestion
from dcc_perception.recognition.prior.description import (
    RELATIONS,
    ObjectClass,
    PartPrior,
    Range,
    Relation,
)
from dcc_perception.recognition.prior.fields import Field, identifier
from dcc_perception.recognition.result import UNKNOWN
from dcc_perception.resources import DEFAULT_PRIOR, shipped

FORMAT = 1
MAX_BYTES = 2_000_000
MAX_CLASSES = 2_000
MAX_METRES = 10.0
MAX_RATIO = 200.0
AFFORDANCES = ("grasp", "contain", "support", "cut", "open")
_PART_LISTS = ("parts", "optional_parts", "rare_parts")
_CLASS_KEYS = (*_PART_LISTS, "size", "proportions", "counts", "relations", "tipped", "affordances")


def load_prior(path: Path | None, part_names: Sequence[str]) -> PartPrior:
    """The prior at `path`, or the shipped one, for a model that knows `part_names`."""
    vocabulary = set(part_names) - {"background"}
    root = Field.from_file(path or shipped(DEFAULT_PRIOR), MAX_BYTES)
    top = root.keyed(("format", "extends", "affordances", "classes"))
    if "format" in top and top["format"].numbers() != [FORMAT]:
        raise top["format"].error(f"this release reads format {FORMAT} only")
    base = PartPrior(())
    if "extends" in top:
        if top["extends"].text().lower() != "default":
            raise top["extends"].error("only `extends: default` is possible")
        base = load_prior(None, part_names)

    listed = Field(top["classes"].node, root.file).entries("class ") if "classes" in top else {}
    classes = {identifier(entry.name): entry for entry in base.classes}
    if len(listed) > MAX_CLASSES:
        raise root.error(f"{len(listed):,} classes; the limit is {MAX_CLASSES:,}")
    for name, field in listed.items():
        classes[identifier(name)] = _read_class(name, field, vocabulary)
    if not classes:
        raise root.error("no classes; add `classes:` with one such as `bowl: {parts: [container]}`")
    tags = _read_affordances(top.get("affordances"), vocabulary)
    return PartPrior(tuple(classes.values()), base.affordances | tags)


def _read_class(name: str, field: Field, vocabulary: Collection[str]) -> ObjectClass:
    if identifier(name) in (UNKNOWN, ""):
        raise field.error("this name is reserved; choose another")
    keys = field.keyed(_CLASS_KEYS)
    parts, optional, rare = (_words(keys.get(key), vocabulary, "part") for key in _PART_LISTS)
    every = parts + optional + rare
    if not parts:
        raise field.error("no parts; list at least one, such as `parts: [container]`")
    if twice := [part for part in every if every.count(part) > 1]:
        raise field.error(f"part {twice[0]!r} is listed twice; give a number under `counts` instead")
    size = _read_ranges(keys.get("size"), ("width", "depth", "height"), MAX_METRES)
    if "width" in size and "depth" in size and size["depth"][0] > size["width"][1]:
        raise keys["size"].error("width is the longer horizontal side; swap width and depth")
    counts = keys["counts"].keyed(every, "part") if "counts" in keys else {}
    return ObjectClass(
        name=name,
        parts=parts,
        optional_parts=optional,
        rare_parts=rare,
        size=size,
        proportions=_read_ranges(keys.get("proportions"), ("height", "depth"), MAX_RATIO),
        counts={part: _read_count(count) for part, count in counts.items()},
        relations=_read_relations(keys["relations"], every) if "relations" in keys else (),
        tipped=_read_share(keys["tipped"]) if "tipped" in keys else ObjectClass.tipped,
        affordances=_read_affordances(keys.get("affordances"), every),
    )


def _words(field: Field | None, choices: Collection[str], noun: str) -> tuple[str, ...]:
    if field is None:
        return ()
    words: list[str] = []
    for item in field.items():
        words += [identifier(item)] if identifier(item) in choices else item.lower().split()
    for word in words:
        if word not in choices:
            raise field.error(f"unknown {noun} {word!r}; {suggestion(word, choices)}")
    return tuple(words)


def _read_ranges(field: Field | None, keys: Sequence[str], limit: float) -> dict[str, Range]:
    ranges = {}
    for key, value in (field.keyed(keys) if field else {}).items():
        numbers = value.numbers(lengths=limit == MAX_METRES)
        low, high = min(numbers), max(numbers)
        if low < 1e-4 or high > limit:
            unit = " metres" if limit == MAX_METRES else " times the width"
            raise value.error(f"{low:g} to {high:g} is not between 0.0001 and {limit:g}{unit}")
        ranges[key] = (low, high) if low < high else (low * 0.9, high * 1.1)
    return ranges


def _read_count(field: Field) -> Range:
    numbers = field.numbers(whole=True)
    if max(numbers) < 1 or not all(number.is_integer() for number in numbers):
        raise field.error("expected a whole number of pieces, or a range such as [1, 2]")
    return max(1, min(numbers)), max(numbers)


def _read_share(field: Field) -> float:
    numbers = field.numbers()
    if len(numbers) != 1 or numbers[0] > 1:
        raise field.error("expected one number from 0 to 1")
    return numbers[0]


def _read_relations(field: Field, parts: Collection[str]) -> tuple[Relation, ...]:
    relations = []
    for item in field.items():
        words = item.lower().split()
        if len(words) != 3 or words[1] not in RELATIONS or words[0] == words[2]:
            raise field.error(f"cannot read {item!r}; write `PART above PART` or `PART beside PART`")
        for part in words[::2]:
            if part not in parts:
                raise field.error(f"{part!r} is not a part of this class; {suggestion(part, parts)}")
        relations.append(Relation(*words))
    return tuple(dict.fromkeys(relations))


def _read_affordances(field: Field | None, parts: Collection[str]) -> dict[str, tuple[str, ...]]:
    entries = field.keyed(parts, "part") if field else {}
    return {part: _words(tags, AFFORDANCES, "affordance") for part, tags in entries.items()}
