"""Finds which other classes a new one takes objects from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.vectors import UP
from dcc_perception.inputs.cloud_files import READABLE, read_cloud
from dcc_perception.recognition.judgement import Judgement, winner
from dcc_perception.recognition.prior import load_prior
from dcc_perception.recognizer import Recognizer
from dcc_perception.resources import check_scans
from dcc_perception.results import UNKNOWN

GENERATED, EXAMPLES, SAVED = "generated", "examples", "saved"
_NO_GRAVITY = "_no_gravity"


class Scan(NamedTuple):
    source: str
    name: str | None  # its class, where that is known
    points: Floats
    up: Floats | None
    viewpoint: Floats | None


class Loss(NamedTuple):
    taker: str
    loser: str  # a class, or `unknown` for things of no class
    source: str
    taken: int
    scans: int  # that the loser has without the taker


def saved_scans(folder: Path) -> list[Scan]:
    """As `dcc replay --save-objects` writes them: z is up, and the camera is at the origin."""
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in READABLE)
    if not paths:
        raise DccError(f"{folder}: no cloud files; `dcc replay --save-objects` writes such a folder")
    return [
        Scan(SAVED, None, read_cloud(path), None if _NO_GRAVITY in path.stem else UP, np.zeros(3))
        for path in paths
    ]


def own_classes(recognizer: Recognizer) -> list[str]:
    """Those that the user added or changed."""
    try:
        default = {entry.name: entry for entry in load_prior(None, recognizer.part_names).classes}
    except DccError:  # A model with parts of its own has no shipped class.
        default = {}
    return [entry.name for entry in recognizer.prior.classes if entry != default.get(entry.name)]


def find_losses(recognizer: Recognizer, takers: Sequence[str], saved: Iterable[Scan] = ()) -> list[Loss]:
    """The scans that have their right class without a taker, and the taker's with it. Worst first."""
    prior = recognizer.prior
    generated = (Scan(GENERATED, name, points, UP, eye) for name, points, eye in check_scans())
    examples = (
        Scan(EXAMPLES, entry.name, each.points, each.up, each.viewpoint)
        for entry in prior.classes
        for each in entry.examples
    )
    held: Counter[tuple[str, str]] = Counter()
    taken: Counter[tuple[str, str, str]] = Counter()
    for scan in (*generated, *examples, *saved) if takers else ():
        (judgement,) = recognizer.judge_many([scan.points], scan.up, scan.viewpoint)
        if judgement.output is None or scan.name not in (None, UNKNOWN, *prior.names):
            continue
        now = _answer(judgement, recognizer.min_confidence)
        otherwise = _answer(judgement, recognizer.min_confidence, without=now) if now in takers else now
        # A saved scan that had no class may well be of the new one.
        owner = scan.name or (otherwise if otherwise != UNKNOWN else None)
        if owner and owner in (now, otherwise):
            held[owner, scan.source] += 1
            taken[now, owner, scan.source] += now != owner
    losses = [Loss(*key, count, held[key[1:]]) for key, count in taken.items() if count]
    return sorted(losses, key=lambda loss: (loss.taker, -loss.taken / loss.scans))


def _answer(judgement: Judgement, min_confidence: float, without: str | None = None) -> str:
    names, scores = judgement.prior.names, judgement.scores.copy()
    if without:
        scores[names.index(without)] = -np.inf
    return (*names, UNKNOWN)[winner(scores, min_confidence)]
