"""Scores the evidence beyond shape on DATA/desks: `python -m training.measures.appearance DATA`.

Figures are percentages, with a 95% interval over objects and the number of clouds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import combinations
from pathlib import Path
from typing import Literal

import numpy as np

from dcc_perception.evaluation.metrics import Figure, class_mean, share
from dcc_perception.recognition.appearance.colours import TaughtColours
from dcc_perception.recognition.appearance.looks import APPEARANCE, Impression, Picture
from dcc_perception.recognition.appearance.pictures import crop, painting
from dcc_perception.recognition.appearance.words import with_article
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from dcc_perception.recognition.prior.examples import decode_example, encode_example
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from training import command
from training.datasets.photographed import Photographed, read_photographed
from training.measures.answers import is_right, judge
from training.measures.open_world import open_world
from training.measures.report import Section, print_section

WORDS = {name: with_article(name) for name in ("apple", "banana", "lemon", "orange", "pear", "stapler")}
WORDS["mouse"] = "a computer mouse"
_CLEAR, _HINT = 0.9, 0.9
_ONE_SHAPE = ("soda_can", "pringles", "juice_box", "marker", "pen", "cup")


def impressions(
    recognizer: Recognizer, things: Sequence[Photographed], cache: Path | None, *, photo: bool
) -> Iterator[Impression]:
    looks = recognizer.appearance.looks
    assert looks
    for thing in things:
        seen = thing.example
        image = (
            crop(thing.image, thing.rows)
            if photo
            else painting(seen.points, thing.colours, seen.up, seen.viewpoint)
        )
        name = sha256(looks.model.cache.name.encode() + image.tobytes()).hexdigest()[:24]
        if cache and (cache / f"{name}.npy").exists():
            yield Impression(np.load(cache / f"{name}.npy"), photo)
            continue
        yield (impression := looks.see(Picture(image, photo)))
        if cache:
            np.save(cache / f"{name}.npy", impression.vector)


def with_looks(recognizer: Recognizer, judgement: Judgement, impression: Impression) -> Judgement:
    appearance = recognizer.appearance
    assert appearance.looks
    return judgement.with_terms(appearance.terms({APPEARANCE: appearance.looks.scores(impression)}))


def measure_systems(
    recognizer: Recognizer, things: Sequence[Photographed], shapes: Sequence[Judgement], cache: Path | None
) -> Section:
    both, painted = (
        [
            with_looks(recognizer, *pair)
            for pair in zip(shapes, impressions(recognizer, things, cache, photo=photo), strict=True)
        ]
        for photo in (True, False)
    )
    alone = [replace(each, terms={APPEARANCE: each.terms[APPEARANCE]}) for each in both]
    systems = {"shape alone": shapes, "the image alone": alone, "shape and the image": both}
    systems["shape and the cloud's colours"] = painted
    section, examples = Section(), [thing.example for thing in things]
    for name, judgements in systems.items():
        results = [recognizer.label(each) for each in judgements]
        figures = open_world(list(zip(examples, results, strict=True)))
        section.figures |= {f"{name}: {title}": figure for title, figure in figures.items()}
        if judgements is both:
            section.add_confusion(name, examples, [result.label for result in results])
    return section


def measure_words(
    recognizer: Recognizer, things: Sequence[Photographed], cache: Path | None
) -> dict[str, Figure]:
    """The seven classes are added together, so each may be taken for another."""
    added = tuple(ObjectClass(name, (), looks_like=(phrase,)) for name, phrase in WORDS.items())
    worded = recognizer.changed(prior=replace(recognizer.prior, classes=recognizer.prior.classes + added))
    own = [thing for thing in things if thing.name in WORDS]
    shapes = judge(worded, [thing.example for thing in own])
    pairs = zip(shapes, impressions(worded, own, cache, photo=True), strict=True)
    names = np.array([thing.name for thing in own])
    right = np.array([worded.label(with_looks(worded, *pair)).label for pair in pairs]) == names
    figures = {f"added by a word: {name}": share(right[names == name]) for name in WORDS}
    return figures | {"added by a word: mean of the classes": class_mean(right, names.tolist())}


def measure_hints(
    recognizer: Recognizer, things: Sequence[Photographed], shapes: Sequence[Judgement]
) -> dict[str, Figure]:
    """The wrong hint is the most harmful one: the class that shape ranks second."""
    helped, kept = [], []
    for thing, judgement in zip(things, shapes, strict=True):
        if (expected := thing.example.expected) == UNKNOWN:
            continue
        plain = recognizer.label(judgement)
        rival = next((name for name in plain.scores if not is_right(expected, name)), UNKNOWN)
        rightly, wrongly = (
            recognizer.label(recognizer.appearance.weigh(judgement, hints={name: _HINT})).label
            for name in (expected, rival)
        )
        helped.append(is_right(expected, rightly))
        if is_right(expected, plain.label) and plain.confidence >= _CLEAR:
            kept.append(is_right(expected, wrongly))
    return {
        "right with a right hint": share(helped),
        f"right answers over {_CLEAR} kept against a wrong hint": share(kept),
    }


def measure_taught_colours(things: Sequence[Photographed]) -> dict[str, Figure]:
    """Each two objects of a kind are taught from one view each, and their other views are told apart."""
    right, kinds = [], []
    for kind in _ONE_SHAPE:
        views: dict[str, list[Photographed]] = {}
        for thing in things:
            if thing.name == kind:
                views.setdefault(thing.example.object, []).append(thing)
        for pair in combinations(views.values(), 2):
            shown = (encode_example(own[0].example.points, None, None, own[0].colours) for own in pair)
            taught = TaughtColours(
                PartPrior(tuple(ObjectClass("", (), examples=(decode_example(each),)) for each in shown))
            )
            for row, own in enumerate(pair):
                right += [taught.scores(view.colours, np.zeros(3))[:2].argmax() == row for view in own[1:]]
                kinds += [kind] * len(own[1:])
    flags, names = np.array(right), np.array(kinds)
    return {
        f"told apart by taught colours: {kind}": share(flags[names == kind]) for kind in sorted(set(kinds))
    }


def measure(
    data: Path,
    /,
    model: Path | None = None,
    image_model: str | None = None,
    split: Literal["test", "tune"] = "test",
    cache: Path | None = None,
) -> None:
    """`cache` is a folder for what the image model saw. On `test`, words and colours take all desks."""
    recognizer = Recognizer(model, device="cpu", threads=1, appearance=image_model or True)
    if cache:
        cache.mkdir(parents=True, exist_ok=True)
    things = list(read_photographed(data / "desks", split))
    shapes = judge(recognizer, [thing.example for thing in things])
    everything = things + (list(read_photographed(data / "desks", "tune")) if split == "test" else [])
    section = measure_systems(recognizer, things, shapes, cache)
    section.figures |= measure_words(recognizer, everything, cache)
    section.figures |= measure_hints(recognizer, things, shapes) | measure_taught_colours(everything)
    print_section(f"appearance, {split}", section)


if __name__ == "__main__":
    command.run(measure, __doc__)
