"""Reads a part prior from YAML, and checks it against a model's parts."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from itertools import combinations, takewhile
from pathlib import Path

from dcc_perception.errors import DccError, suggestion
from dcc_perception.recognition.prior.description import (
    PART_SIDES,
    RELATIONS,
    ObjectClass,
    PartPrior,
    Range,
    Relation,
)
from dcc_perception.recognition.prior.examples import Example, read_example
from dcc_perception.recognition.prior.fields import Field, identifier
from dcc_perception.resources import DEFAULT_PRIOR, shipped
from dcc_perception.results import UNKNOWN

FORMAT = 1
MAX_BYTES = 2_000_000
MAX_CLASSES = 2_000
MAX_EXAMPLES = 10_000
MAX_PHRASES, MAX_PHRASE = 20, 200
MAX_METRES = 10.0
MAX_RATIO = 200.0
AFFORDANCES = ("grasp", "contain", "support", "cut", "open")
_PART_LISTS = ("parts", "optional_parts", "rare_parts")
_CLASS_KEYS = (
    *(*_PART_LISTS, "size", "proportions", "counts", "relations", "tipped", "affordances"),
    *("part_sizes", "part_proportions", "looks_like", "examples"),
)


class _EveryPart(frozenset[str]):
    def __contains__(self, part: object) -> bool:
        return True


def load_prior(path: Path | None, part_names: Sequence[str]) -> PartPrior:
    """The prior at `path`, or the shipped one, for a model that knows `part_names`."""
    vocabulary = frozenset(part_names) - {"background"}
    return _read_prior(path, vocabulary) if path else _default_prior(vocabulary)


@cache
def shipped_prior() -> PartPrior:
    return _read_prior(shipped(DEFAULT_PRIOR), _EveryPart())


def shipped_names() -> tuple[str, ...]:
    return shipped_prior().names


@lru_cache(4)
def _default_prior(vocabulary: frozenset[str]) -> PartPrior:
    """An older model gets the classes before the first whose parts it lacks, so that no id moves."""
    whole = shipped_prior()
    known = takewhile(lambda entry: vocabulary >= {*entry.parts}, whole.classes)
    classes = tuple(entry.within(vocabulary) for entry in known)
    if not classes:
        raise DccError("this model lacks parts of the shipped classes; give the prior that it trained with")
    return PartPrior(classes, {part: tags for part, tags in whole.affordances.items() if part in vocabulary})


def _read_prior(path: Path, vocabulary: frozenset[str]) -> PartPrior:
    root = Field.from_file(path, MAX_BYTES)
    top = root.keyed(("format", "extends", "affordances", "classes"))
    if "format" in top and top["format"].numbers() != [FORMAT]:
        raise top["format"].error(f"this release reads format {FORMAT} only")
    base = PartPrior(())
    if "extends" in top:
        if top["extends"].text().lower() != "default":
            raise top["extends"].error("only `extends: default` is possible")
        base = _default_prior(vocabulary)

    listed = Field(top["classes"].node, root.file).entries("class ") if "classes" in top else {}
    classes = {identifier(entry.name): entry for entry in base.classes}
    if len(listed) > MAX_CLASSES:
        raise root.error(f"{len(listed):,} classes; the limit is {MAX_CLASSES:,}")
    examples = 0
    for name, field in listed.items():
        entry = classes[identifier(name)] = _read_class(name, field, vocabulary)
        if (examples := examples + len(entry.examples)) > MAX_EXAMPLES:
            raise field.error(f"the prior has more than the limit of {MAX_EXAMPLES:,} examples")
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
    looks_like, examples = _read_phrases(keys.get("looks_like")), _read_examples(keys.get("examples"))
    if not parts and (every or not (looks_like or examples)):
        cure = "" if every else f", or give `looks_like: {name}`"
        raise field.error(f"no parts; list at least one, such as `parts: [container]`{cure}")
    if twice := [part for part, times in Counter(every).items() if times > 1]:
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
        part_sizes=_read_part_ranges(keys.get("part_sizes"), every, MAX_METRES),
        part_proportions=_read_part_ranges(keys.get("part_proportions"), every, MAX_RATIO),
        looks_like=looks_like,
        examples=examples,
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
            unit = " metres" if limit == MAX_METRES else " times"
            raise value.error(f"{low:g} to {high:g} is not between 0.0001 and {limit:g}{unit}")
        ranges[key] = (low, high) if low < high else (low * 0.9, high * 1.1)
    return ranges


def _read_part_ranges(
    field: Field | None, parts: Collection[str], limit: float
) -> dict[str, dict[str, Range]]:
    by_part = {}
    for part, sides in (field.keyed(parts, "part") if field else {}).items():
        ranges = by_part[part] = _read_ranges(sides, PART_SIDES, limit)
        stated = [side for side in PART_SIDES if side in ranges]
        for longer, shorter in combinations(stated, 2):
            comparable = limit == MAX_METRES or longer != "length"
            if comparable and ranges[shorter][0] > ranges[longer][1]:
                raise sides.error(f"a part's {longer} is the longer side; swap {longer} and {shorter}")
        if limit == MAX_RATIO and any(ranges[side][0] > 1 for side in stated if side != "length"):
            raise sides.error("width and thickness are shares of the part's length, so at most 1")
    return by_part


def _read_phrases(field: Field | None) -> tuple[str, ...]:
    phrases = field.texts() if field else ()
    if field and (len(phrases) > MAX_PHRASES or any(len(phrase) > MAX_PHRASE for phrase in phrases)):
        raise field.error(f"the limit is {MAX_PHRASES} phrases of {MAX_PHRASE} characters")
    return phrases


def _read_examples(field: Field | None) -> tuple[Example, ...]:
    if field is None:
        return ()
    names, folder = dict.fromkeys(field.texts()), Path(field.file).resolve().parent
    if len(names) > MAX_EXAMPLES:
        raise field.error(f"more than the limit of {MAX_EXAMPLES:,} examples")
    try:
        return tuple(read_example(folder / name) for name in names)
    except DccError as error:
        raise field.error(str(error)) from error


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
