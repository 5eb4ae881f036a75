"""How often an object's track or label differs from what it was at its last sighting."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from dcc_perception.evaluation.matching import Truth
from dcc_perception.scene import Found


@dataclass
class _Tally:
    tracks: int = 0
    labels: int = 0
    last: dict[Hashable, tuple[int | None, str]] = field(default_factory=dict)

    def add(self, identity: Hashable, track: int | None, label: str) -> None:
        earlier_track, earlier_label = self.last.get(identity, (None, label))
        self.tracks += None not in (track, earlier_track) and track != earlier_track
        self.labels += label != earlier_label
        self.last[identity] = earlier_track if track is None else track, label


class Changes:
    """The truth's `track` says which sightings are one object. Without one, an instance id may."""

    def __init__(self, *, instances_last: bool) -> None:
        """`instances_last` is false where the ids are known to be given afresh in each frame."""
        self._by_truth, self._by_instance, self._by_track = _Tally(), _Tally(), _Tally()
        self._classes: dict[tuple[str, int], str] = {}
        self._instances_last, self._sightings = instances_last, 0

    def add(self, topic: str, found: Found, truth: Truth) -> None:
        answer, instance = (found.track, found.recognition.label), (topic, found.instance)
        self._sightings += 1
        self._instances_last &= self._classes.setdefault(instance, truth.label) == truth.label
        self._by_instance.add(instance, *answer)
        if truth.track:
            self._by_truth.add(truth.track, *answer)
        if found.track is not None:
            self._by_track.add(found.track, *answer)

    def figures(self) -> dict[str, int | None]:
        """None where nothing tells which sightings are one object, or for tracks where there are none."""
        known = self._by_truth if self._by_truth.last else self._by_instance if self._instances_last else None
        tracked = self._by_track if self._by_track.last else None
        labelled = known or tracked
        return {
            "track_changes": known.tracks if known and tracked else None,
            "label_changes": labelled.labels if labelled else None,
            "sightings": self._sightings,
        }
