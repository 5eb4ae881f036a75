"""Says which track each sighting belongs to."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.rigid import moved
from dcc_perception.tracking.association import assign, costs, places_of, scene_motion
from dcc_perception.tracking.likeness import SAME_SIZE, Likeness, looks_the_same
from dcc_perception.tracking.sighting import Moment, Sighting
from dcc_perception.tracking.track import Track

MEMORY_SECONDS = 10.0
MAX_TRACKS = 1024
_JUMP_SECONDS = 0.25  # back in time; less is a message that was overtaken
_REST_SECONDS = 0.5
_ABSENCE_COST, _YOUTH_COST = 0.45, 0.25
_TWIN = 0.3  # the cost under which a second object of a frame is the first one again
# How far a hand takes an object: at once, each second, and at most.
_LEAP, _SPEED, _FARTHEST = 0.1, 1.5, 0.5
_MOST_TRIES = 3
_HALF_GROWN = 4  # sightings, after which a track's youth costs half as much
_STILL_METRES, _STILL_RADII, _STILL_SHARE = 0.004, 0.05, 1 / 3


@dataclass
class _Clock:
    first: float
    moment: Moment  # the newest
    period: float = 0.0

    def has_jumped_to(self, time: float) -> bool:
        return time < self.moment.time and (time <= self.first or time < self.moment.time - _JUMP_SECONDS)


class Tracker:
    """Ids are never used twice. `on_forget` hears of each track that ends or starts afresh."""

    def __init__(self, on_forget: Callable[[int], None] = lambda _: None) -> None:
        self.tracks: dict[int, Track] = {}
        self._clocks: dict[str, _Clock] = {}
        self._ids, self._on_forget = count(1), on_forget

    def advance(self, moment: Moment) -> float:
        """Call this for every capture, empty ones too. Returns the seconds between that camera's frames."""
        clock = self._clocks.get(moment.camera)
        if clock and clock.has_jumped_to(moment.time):
            self._end(list(self.tracks.values()))
            self._clocks.clear()
        clock = self._clocks.setdefault(moment.camera, _Clock(moment.time, moment))
        if moment.time > clock.moment.time:
            clock.period = moment.time - clock.moment.time
        if moment.fixed_frame != clock.moment.fixed_frame:
            self._change_frame(clock.moment, moment)
        clock.moment = moment
        unseen = {track: self.unseen_for(track) for track in self.tracks.values()}
        for track in (track for track, seconds in unseen.items() if seconds > _REST_SECONDS):
            track.rest()
        self._end(
            [track for track, seconds in unseen.items() if seconds > MEMORY_SECONDS + min(clock.period, 1)]
        )
        return clock.period

    def unseen_for(self, track: Track) -> float:
        """By the clock of the camera that saw it last, since two cameras' clocks may differ."""
        moment = track.sighting.moment
        return self._clocks[moment.camera].moment.time - moment.time

    def match(self, seen: Sequence[Sighting], taken: Collection[Track]) -> list[Track | None]:
        """By place and size. `taken` are the tracks that earlier messages of the same frame have had."""
        matches: list[Track | None] = [None] * len(seen)
        tracks = self._in_frame_of(seen[0].moment) if seen else []
        if not tracks:
            return matches
        self._follow_camera(tracks, seen)
        cost = self._costs(tracks, seen)
        cost[np.array([track in taken for track in tracks])[:, None] & (cost > _TWIN + _YOUTH_COST)] = np.inf
        for row, column in assign(cost):
            matches[column] = tracks[row]
        self._match_carried(
            [track for track in tracks if track not in taken and track not in matches], seen, matches
        )
        return matches

    def confirm(
        self, track: Track | None, sighting: Sighting, judgement: Judgement, taken: Collection[Track]
    ) -> Track:
        """The track that `match` proposed, unless the judgement shows another object to be in its place."""
        verdict = track.likeness_to(sighting, judgement) if track else Likeness.ANOTHER
        if verdict is Likeness.ANOTHER:
            track, verdict = self._returning(sighting, judgement, {track, *taken})
        if track and verdict is Likeness.ALTERED:
            track.evidence = None
            self._on_forget(track.id)
        if track is None:
            if len(self.tracks) >= MAX_TRACKS:
                self._end([max(self.tracks.values(), key=self.unseen_for)])
            track = Track(next(self._ids), sighting)
            self.tracks[track.id] = track
        return track

    def _in_frame_of(self, moment: Moment) -> list[Track]:
        return [
            track for track in self.tracks.values() if track.sighting.moment.fixed_frame == moment.fixed_frame
        ]

    def _costs(self, tracks: Sequence[Track], seen: Sequence[Sighting]) -> Floats:
        """Of two tracks in one place, the one that was seen lately, and often, is the likelier."""
        expected = np.array([track.expected_at(seen[0].moment.time) for track in tracks])
        period = self._clocks[seen[0].moment.camera].period
        doubts = [
            _ABSENCE_COST * min(max(self.unseen_for(track) - period, 0) / _REST_SECONDS, 1) ** 0.5
            + _YOUTH_COST / (1 + track.sightings / _HALF_GROWN)
            for track in tracks
        ]
        return costs([track.sighting for track in tracks], seen, expected) + np.array(doubts)[:, None]

    def _follow_camera(self, tracks: Sequence[Track], seen: Sequence[Sighting]) -> None:
        """Where TF says that the camera stands still, the objects may say otherwise."""
        moment = seen[0].moment
        own = [track for track in tracks if track.sighting.moment.camera == moment.camera]
        if len(seen) < 2 or not own:
            return
        newest = max((track.sighting.moment for track in own), key=lambda each: each.time)
        if not _stood_still(newest, moment):
            return
        last = [track.sighting for track in own if track.sighting.moment.time == newest.time]
        places = cdist(places_of(last), places_of(seen)).min(axis=0)
        # Objects that have stayed where they were show that it is the others that move.
        if np.mean(places < [_STILL_METRES + _STILL_RADII * each.radius for each in seen]) >= _STILL_SHARE:
            return
        camera = moved(np.zeros(3) if moment.viewpoint is None else moment.viewpoint, moment.to_fixed)
        if (motion := scene_motion(last, seen, camera)) is not None:
            for track in own:
                track.shift_world(motion)

    def _match_carried(
        self, free: Sequence[Track], seen: Sequence[Sighting], matches: list[Track | None]
    ) -> None:
        """An object that is gone from one place, and one of its shape that is new in another."""
        new = [column for column, match in enumerate(matches) if match is None]
        if not (free and new):
            return
        cost = self._leaps(free, [seen[column] for column in new])
        for row, place in assign(cost):
            if looks_the_same(free[row].sighting, seen[new[place]]):
                matches[new[place]] = free[row]

    def _leaps(self, tracks: Sequence[Track], seen: Sequence[Sighting]) -> Floats:
        """The cost of each track's having been carried to each sighting; infinite where it cannot have."""
        distances = cdist(places_of([track.sighting for track in tracks]), places_of(seen))
        radii = np.log([track.sighting.radius for track in tracks])
        unlike = np.abs(radii[:, None] - np.log([each.radius for each in seen]))
        seconds = np.array([self.unseen_for(track) for track in tracks])
        # What left the view of a camera that has moved on is more likely still there than carried here.
        stillness = [_stood_still(track.sighting.moment, seen[0].moment) for track in tracks]
        reach = np.minimum(_LEAP + _SPEED * seconds * ((seconds < _REST_SECONDS) | stillness), _FARTHEST)
        cost = distances / _FARTHEST + unlike / SAME_SIZE
        return np.where((distances < reach[:, None]) & (unlike < SAME_SIZE), cost, np.inf)

    def _returning(
        self, sighting: Sighting, judgement: Judgement, taken: Collection[Track | None]
    ) -> tuple[Track | None, Likeness]:
        """One that something had hidden, or one of the same name that has only just vanished nearby."""
        free = [track for track in self._in_frame_of(sighting.moment) if track not in taken]
        cost = self._leaps(free, [sighting])[:, 0] if free else np.empty(0)
        last_frame = 1.5 * self._clocks[sighting.moment.camera].period
        for track in (
            free[row] for row in np.argsort(cost, kind="stable")[:_MOST_TRIES] if np.isfinite(cost[row])
        ):
            is_alike = looks_the_same(track.sighting, sighting)
            if not (is_alike or self.unseen_for(track) <= last_frame):
                continue
            verdict = track.likeness_to(sighting, judgement)
            if verdict and track.evidence and track.evidence.agrees_with(judgement):
                return track, verdict
        return None, Likeness.ANOTHER

    def _change_frame(self, old: Moment, new: Moment) -> None:
        """TF has come, or gone. The camera is taken not to have moved meanwhile."""
        motion = new.to_fixed @ np.linalg.inv(old.to_fixed)
        for track in self._in_frame_of(old):
            if track.sighting.moment.camera == new.camera:
                track.shift_world(motion)
                track.sighting.moment = track.sighting.moment._replace(fixed_frame=new.fixed_frame)

    def _end(self, tracks: Sequence[Track]) -> None:
        for track in tracks:
            del self.tracks[track.id]
            self._on_forget(track.id)


def _stood_still(earlier: Moment, later: Moment) -> bool:
    return bool(np.abs(earlier.to_fixed - later.to_fixed).max() < 1e-6)
