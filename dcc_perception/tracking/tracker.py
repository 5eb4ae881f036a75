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
from dcc_perception.tracking.likeness import looks_the_same
from dcc_perception.tracking.sighting import Moment, Sighting
from dcc_perception.tracking.track import Track

MEMORY_SECONDS = 10.0
MAX_TRACKS = 1024
_JUMP_SECONDS = 0.25  # back in time; less is a message that was overtaken
_REST_SECONDS = 0.5
_ABSENCE_COST, _YOUTH_COST = 0.25, 0.25
_TWIN = 0.3  # the cost under which a second object of a frame is the first one again
# How far a hand takes an object: at once, each second, and at most.
_LEAP, _SPEED, _FARTHEST = 0.1, 1.5, 0.5
_SAME_SIZE = 0.2  # as a logarithm
_MOST_TRIES = 3


@dataclass
class _Clock:
    first: float
    moment: Moment  # the newest
    period: float = 0.0

    def has_jumped_to(self, time: float) -> bool:
        return time < self.moment.time and (time <= self.first or time < self.moment.time - _JUMP_SECONDS)


class Tracker:
    """Ids are never used twice. `on_end` hears of each that is over."""

    def __init__(self, on_end: Callable[[int], None] = lambda _: None) -> None:
        self.tracks: dict[int, Track] = {}
        self._clocks: dict[str, _Clock] = {}
        self._ids, self._on_end = count(1), on_end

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
        if track and track.rejects(sighting, judgement):
            track = self._returning(sighting, judgement, {track, *taken})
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
        doubts = [
            _ABSENCE_COST * min(self.unseen_for(track), 1) + _YOUTH_COST / (1 + track.sightings / 4)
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
        if np.mean(places < [0.004 + 0.05 * each.radius for each in seen]) >= 1 / 3:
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
        moment = seen[0].moment
        distances = cdist(
            places_of([track.sighting for track in free]), places_of([seen[column] for column in new])
        )
        radii = np.log([track.sighting.radius for track in free])
        unlike = np.abs(radii[:, None] - np.log([seen[column].radius for column in new]))
        # What left the view of a camera that has moved on is more likely still there than carried here.
        seconds = [
            unseen
            if (unseen := self.unseen_for(track)) < _REST_SECONDS
            or _stood_still(track.sighting.moment, moment)
            else 0
            for track in free
        ]
        reach = np.minimum(_LEAP + _SPEED * np.array(seconds), _FARTHEST)[:, None]
        cost = np.where(
            (distances < reach) & (unlike < _SAME_SIZE), distances / _FARTHEST + 4 * unlike, np.inf
        )
        for row, place in assign(cost):
            if looks_the_same(free[row].sighting, seen[new[place]]):
                matches[new[place]] = free[row]

    def _returning(self, sighting: Sighting, judgement: Judgement, taken: Collection[Track]) -> Track | None:
        """One that was in this place before, until something hid it or took its place."""
        free = [track for track in self._in_frame_of(sighting.moment) if track not in taken]
        cost = self._costs(free, [sighting])[:, 0] if free else np.empty(0)
        nearest = (
            free[row] for row in np.argsort(cost, kind="stable")[:_MOST_TRIES] if np.isfinite(cost[row])
        )
        return next(
            (
                each
                for each in nearest
                if looks_the_same(each.sighting, sighting) and not each.rejects(sighting, judgement)
            ),
            None,
        )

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
            self._on_end(track.id)


def _stood_still(earlier: Moment, later: Moment) -> bool:
    return bool(np.abs(earlier.to_fixed - later.to_fixed).max() < 1e-6)
