"""Adds a class, or more of its examples, to a prior file."""

import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dcc_perception.errors import DccError
from dcc_perception.files import editing, new_file, unused_name, whole_or_nothing
from dcc_perception.recognition.prior import ObjectClass, PartPrior, load_prior
from dcc_perception.recognition.prior.examples import Example, decode_example
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from dcc_perception.teaching.describe import describe_class
from dcc_perception.teaching.prior_text import NEW_PRIOR, PriorText, class_fields

MAX_NAME = 100


class Lesson(NamedTuple):
    prior: PartPrior  # as the file now stands
    taught: ObjectClass
    added: int  # examples
    described: bool  # whether the description was written from the scans, or left as it was


def is_started(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def check_name(name: str) -> None:
    if identifier(name) in (UNKNOWN, "", "<<") or len(name) > MAX_NAME or not name.isprintable():
        raise DccError(f"a class cannot be called {name[:MAX_NAME]!r}; choose another name")


def teach_class(path: Path, name: str, scans: Sequence[bytes], recognizer: Recognizer) -> Lesson:
    """`scans` are from `encode_example`. `recognizer` has the default prior, if `path` is new.

    Either the prior and all its new examples are written, or nothing is.
    """
    path = path.resolve()
    with editing(path):
        # Read again: it may have changed while the scans were being made.
        return _teach(path, name, scans, recognizer.changed(prior=path) if is_started(path) else recognizer)


def _teach(path: Path, name: str, scans: Sequence[bytes], recognizer: Recognizer) -> Lesson:
    before = recognizer.prior
    old = next((entry for entry in before.classes if identifier(entry.name) == identifier(name)), None)
    had = old.examples if old else ()
    fresh = [scan for scan in dict.fromkeys(scans) if decode_example(scan) not in had]
    if old and not fresh:
        return Lesson(before, old, 0, False)
    text = PriorText(path, path.read_bytes() if is_started(path) else NEW_PRIOR)
    with ExitStack() as undo:
        added = _store(path, name, fresh, undo)
        described = old is None or (
            bool(had)
            and text.lists(name)
            and text.says_just(name, class_fields(describe_class(old.name, had, recognizer), path.parent))
        )
        if old is None or described:
            taught = describe_class(old.name if old else name.strip(), (*had, *added), recognizer)
        else:
            taught = replace(old, examples=(*had, *added))
        fields = class_fields(taught, path.parent)
        if described or not text.lists(name):
            content = text.with_class(taught.name, fields)
        else:
            content = text.with_examples(name, fields["examples"][len(had) :])
        classes = [taught if entry is old else entry for entry in before.classes] + ([] if old else [taught])
        after = PartPrior(tuple(classes), before.affordances)
        _write(path, content, after, recognizer.part_names)
        undo.pop_all()
    return Lesson(after, taught, len(added), described)


def _store(path: Path, name: str, scans: Sequence[bytes], undo: ExitStack) -> list[Example]:
    folder, stem = path.with_name(f"{path.stem}_examples"), re.sub(r"\W+", "_", identifier(name))[:40]
    if not folder.exists():
        folder.mkdir()
        undo.callback(folder.rmdir)
    examples = []
    for scan in scans:
        file = unused_name(folder / f"{stem}.npz")
        with new_file(file) as draft:
            draft.write_bytes(scan)
        undo.callback(file.unlink)
        examples.append(decode_example(scan, str(file)))
    return examples


def _write(path: Path, content: bytes, intended: PartPrior, part_names: Sequence[str]) -> None:
    """The draft takes the file's place only if it reads as intended."""
    with whole_or_nothing(path) as draft:
        draft.write_bytes(content)
        read = None
        with suppress(DccError):
            read = load_prior(draft, part_names)
        if read != intended:
            raise DccError(
                f"{path}: the class cannot be added without changing others or passing a limit, so the file "
                "is as it was; write out any `*` alias or `<<` that it shares, or teach into a new file"
            )
        if path.exists():
            shutil.copymode(path, draft)
