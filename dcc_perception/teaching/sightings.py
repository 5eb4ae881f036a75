"""Picks a few unlike views of one object out of a replayed bag."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError, Notices
from dcc_perception.recognition.prior.examples import encode_example
from dcc_perception.scene import Found, Scene

MAX_VIEWS = 5
_KEPT = 64
_MIN_POINT_SHARE = 0.6  # of the median: a view with fewer is half hidden
_SAME_VIEW = 0.98  # a cosine
_LISTED = 20


class _View(NamedTuple):
    points: int
    embedding: Floats
    scan: bytes


class Sightings:
    """A pipeline listener. With neither `track` nor `instance`, the bag must show one object alone."""

    def __init__(self, track: int | None, instance: int | None, warn: Callable[[str], None]) -> None:
        self._track, self._instance, self._warn = track, instance, Notices(warn)
        self._objects: Counter[tuple[int | None, int, str]] = Counter()
        self._views: list[_View] = []
        self._seen, self._stride = 0, 1

    def on_object(self, scene: Scene, found: Found) -> None:
        output = found.judgement and found.judgement.output
        if not output:
            return
        self._objects[found.track, found.instance, found.recognition.label] += 1
        if self._track not in (None, found.track) or self._instance not in (None, found.instance):
            return
        if self._seen % self._stride == 0:
            scan = encode_example(found.points, scene.pose.up, scene.pose.viewpoint, found.colours)
            self._views.append(_View(found.recognition.points, output.embedding, scan))
        if len(self._views) == _KEPT:  # Every other one goes, so that those kept span the whole bag.
            self._views, self._stride = self._views[::2], 2 * self._stride
        self._seen += 1

    def on_scene(self, scene: Scene) -> None:
        pass

    def on_warning(self, text: str) -> None:
        self._warn.once(text)

    def chosen(self, bag: str) -> list[bytes]:
        if not self._objects:
            raise DccError(f"{bag}: no object in it could be judged")
        by_track = all(track is not None for track, _, _ in self._objects)
        numbers: dict[int | None, Counter[str]] = {}
        for (track, instance, label), count in self._objects.items():
            numbers.setdefault(track if by_track else instance, Counter())[label] += count
        if not self._views or (len(numbers) > 1 and self._track is None and self._instance is None):
            oftenest = sorted(numbers.items(), key=lambda item: -item[1].total())[:_LISTED]
            listed = "; ".join(
                f"{n} ({own.most_common(1)[0][0]}, {own.total()} times)" for n, own in oftenest
            )
            raise DccError(
                f"{bag}: choose an object with --{'track' if by_track else 'instance'}: {listed}. "
                f"`dcc replay {bag} --write-truth objects.csv` draws them in objects.png"
            )
        return [view.scan for view in _unlike(self._views)]


def _unlike(views: list[_View]) -> list[_View]:
    """The most typical view, and then each time the one least like those taken."""
    enough = _MIN_POINT_SHARE * np.median([view.points for view in views])
    views = [view for view in views if view.points >= enough]
    embeddings = np.array([view.embedding for view in views])
    likeness = embeddings @ embeddings.T
    taken = [int(likeness.sum(axis=1).argmax())]
    while len(taken) < MAX_VIEWS and (nearest := likeness[taken].max(axis=0)).min() < _SAME_VIEW:
        taken.append(int(nearest.argmin()))
    return [views[row] for row in taken]
