"""Says which track each segment belongs to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats
from dcc_perception.camera import CameraPose
from dcc_perception.frame import Frame
from dcc_perception.geometry.poses import moved
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.results import Recognition
from dcc_perception.segment import Segment
from dcc_perception.tracking.association import assign, best_pairs, costs, places_of, scene_motion
from dcc_perception.tracking.likeness import SAME_SIZE, Likeness, looks_the_same
from dcc_perception.tracking.presence import Clearing, Remembered
from dcc_perception.tracking.sight import Sight
from dcc_perception.tracking.track import Track

MEMORY_SECONDS = 10.0  # for a track that has gone, or whose going no frame could show
MAX_TRACKS = 1024
_JUMP_SECONDS = 0.25  # back in time; less is a message that was overtaken
_REST_SECONDS = 0.5
_ABSENCE_COST, _YOUTH_COST = 0.45, 0.25
_TWIN = 0.3  # the cost under which a second object of a frame is the first one again
# How far a hand takes an object: at once, each second, and at most.
_LEAP, _SPEED, _FARTHEST = 0.1, 1.5, 0.5
_MOST_TRIES = 3
_GLIMPSE = 0.8  # of its radius; or the share of it that is out of sight
_PROVEN = 3  # hits
_HALF_GROWN = 4  # hits, after which a track's youth costs half as much
_STILL_METRES, _STILL_RADII, _STILL_SHARE = 0.004, 0.05, 1 / 3


@dataclass
class _Clock:
    """One camera's."""

    first: float
    time: float
    pose: CameraPose  # the newest
    period: float = 0.0

    def has_jumped_to(self, time: float) -> bool:
        return time < self.time and (time <= self.first or time < self.time - _JUMP_SECONDS)


class Tracker:
    """Ids are never used twice."""

    def __init__(self) -> None:
        self.tracks: dict[int, Track] = {}
        self.period = 0.0  # seconds between the newest camera's last two frames
        self._clocks: dict[str, _Clock] = {}
        self._ids = count(1)
        self._taken: set[Track] = set()  # by the objects of the newest frame
        self._in_place: set[Track] = set()  # whose surfaces it shows where they were
        self._sight: Sight

    def update(self, segments: Sequence[Segment], frame: Frame) -> dict[Segment, Track]:
        """The track that each segment seems to be of, by place and size. Call it for every frame."""
        self._advance(frame)
        self._sight, self._in_place = Sight(frame, segments), set()
        seen, earlier = [each for each in segments if not each.refusal], set(frame.earlier)
        self._taken = {track for track in self.tracks.values() if track.segment in earlier}
        matches = self._match(seen, self._taken)
        self._taken.update(filter(None, matches))
        return {segment: track or Track(segment) for segment, track in zip(seen, matches, strict=True)}

    def confirm(self, proposed: Track, segment: Segment, judgement: Judgement) -> Track:
        """The track that `update` proposed, unless the judgement shows another object to be in its place."""
        track: Track | None = proposed
        likeness = proposed.likeness_to(segment, judgement, self._sight) if proposed.id else Likeness.ANOTHER
        if likeness is not Likeness.SAME and self._is_glimpse(proposed, segment):
            likeness = Likeness.SAME
        elif proposed in self._in_place:
            likeness = max(likeness, Likeness.ALTERED)
        if likeness is Likeness.ANOTHER:
            track, likeness = self._returning(segment, judgement, self._taken)
        if track and likeness is Likeness.ALTERED:
            track.views, track.notes = None, {}
        if track is None:
            if len(self.tracks) >= MAX_TRACKS:
                self._end(
                    [
                        max(
                            self.tracks.values(),
                            key=lambda each: (each.presence.is_gone, self.unseen_for(each)),
                        )
                    ]
                )
            track = Track(segment, next(self._ids))
            self.tracks[track.id] = track
        self._taken.add(track)
        track.see(segment)
        return track

    def remember(
        self, tracks: Mapping[Segment, Track], results: Mapping[Segment, Recognition], clearing: Clearing
    ) -> list[Remembered]:
        """Ends a frame: takes its answers, and looks for the tracks that have none. Gives all that stay."""
        sight, frame = self._sight, self._sight.frame
        answered = {tracks[segment]: segment for segment, result in results.items() if result.parts}
        for track, segment in answered.items():
            is_fresh = track.kept[frame.topic].segment is segment
            track.presence.see(segment, results[segment] if is_fresh else None, sight, clearing)
        settled = [memory for track in answered if (memory := track.presence.memory)]
        in_burst = {*frame.earlier, *frame.previous}
        for track in self._in_frame_of(frame.pose):
            presence, last = track.presence, track.segment
            if track not in answered and last not in in_burst:
                presence.is_visible &= last.topic != frame.topic
                newcomers = [each.box for each in settled if each.since > presence.seen_at]
                scrap = last if last in tracks else None
                presence.miss(scrap, sight, clearing, newcomers, self.period, is_proven=track.hits >= _PROVEN)
            if last.topic == frame.topic:
                presence.hold(sight)
        return [
            Remembered(
                track.id,
                track.segment.topic,
                own.is_visible,
                self._clocks[track.segment.topic].time - own.seen_at,
                own.is_held,
                own.memory,
            )
            for track in self.tracks.values()
            if (own := track.presence).memory and not own.is_gone
        ]

    def unseen_for(self, track: Track) -> float:
        """By the clock of the camera that saw it last, since two cameras' clocks may differ."""
        return self._clocks[track.segment.topic].time - track.segment.time

    def _is_glimpse(self, track: Track, segment: Segment) -> bool:
        """Whether it is a bit of the track's object, which is too small to look like it."""
        if not (self._sight.is_whole and (memory := track.presence.memory)):
            return False
        is_there = track in self._in_place or self._sight.look(memory.points).unseen.mean() > _GLIMPSE
        return is_there and segment.radius < _GLIMPSE * memory.radius and memory.covers(segment)

    def _advance(self, frame: Frame) -> None:
        clock = self._clocks.get(frame.topic)
        if clock and clock.has_jumped_to(frame.time):
            self.tracks.clear()
            self._clocks.clear()
        clock = self._clocks.setdefault(frame.topic, _Clock(frame.time, frame.time, frame.pose))
        if frame.time > clock.time:
            clock.period = frame.time - clock.time
        if frame.pose.fixed_frame != clock.pose.fixed_frame:
            self._change_frame(frame.topic, clock.pose, frame.pose)
        clock.time, clock.pose, self.period = frame.time, frame.pose, clock.period
        unseen = {track: self.unseen_for(track) for track in self.tracks.values()}
        for track in (track for track, seconds in unseen.items() if seconds > _REST_SECONDS):
            track.rest()
        self._end(
            [track for track in unseen if self._unheld_for(track) > MEMORY_SECONDS + min(clock.period, 1)]
        )

    def _unheld_for(self, track: Track) -> float:
        since = max(track.presence.held_at, track.segment.time)
        return 0 if track.presence.is_held else self._clocks[track.segment.topic].time - since

    def _match(self, seen: Sequence[Segment], taken: Collection[Track]) -> list[Track | None]:
        """`taken` are the tracks that earlier clouds of the same burst have had."""
        matches: list[Track | None] = [None] * len(seen)
        tracks = self._in_frame_of(seen[0].pose) if seen else []
        if not tracks:
            return matches
        self._follow_camera(tracks, seen)
        cost = self._costs(tracks, seen)
        # A surface that is where it was says more than any likeness of centres and sizes.
        for row, column in best_pairs(self._overlaps(tracks)):
            cost[row], cost[:, column], cost[row, column] = np.inf, np.inf, 0
            self._in_place.add(tracks[row])
        cost[np.array([track in taken for track in tracks])[:, None] & (cost > _TWIN + _YOUTH_COST)] = np.inf
        for row, column in assign(cost):
            matches[column] = tracks[row]
        self._match_carried(
            [track for track in tracks if track not in taken and track not in matches], seen, matches
        )
        return matches

    def _in_frame_of(self, pose: CameraPose) -> list[Track]:
        return [track for track in self.tracks.values() if track.segment.pose.fixed_frame == pose.fixed_frame]

    def _overlaps(self, tracks: Sequence[Track]) -> Floats:
        """`[tracks, seen]`. Of two tracks on one segment, a scrap's yields to the object's."""
        sight, shares = self._sight, np.zeros((len(tracks), len(self._sight.segments)))
        memories = ((row, track.presence.memory) for row, track in enumerate(tracks))
        shown = {row: memory for row, memory in memories if memory and sight.may_show(memory.box)}
        for row, look in zip(shown, sight.looks([each.points for each in shown.values()]), strict=True):
            shares[row] = tracks[row].weight * shown[row].shares_on(look, len(sight.segments))
        return shares[:, [not each.refusal for each in sight.segments]]

    def _costs(self, tracks: Sequence[Track], seen: Sequence[Segment]) -> Floats:
        """Of two tracks in one place, the one that was seen lately, and often, is the likelier."""
        expected = np.array([track.expected_at(seen[0].time) for track in tracks])
        period = self.period
        doubts = [
            _ABSENCE_COST * min(max(self.unseen_for(track) - period, 0) / _REST_SECONDS, 1) ** 0.5
            + _YOUTH_COST / (1 + track.hits / _HALF_GROWN)
            for track in tracks
        ]
        return costs([track.segment for track in tracks], seen, expected) + np.array(doubts)[:, None]

    def _follow_camera(self, tracks: Sequence[Track], seen: Sequence[Segment]) -> None:
        """Where TF says that the camera stands still, the objects may say otherwise."""
        now = seen[0]
        own = [track for track in tracks if track.segment.topic == now.topic]
        if len(seen) < 2 or not own:
            return
        newest = max((track.segment for track in own), key=lambda each: each.time)
        if not _stood_still(newest.pose, now.pose):
            return
        last = [track.segment for track in own if track.segment.time == newest.time]
        places = cdist(places_of(last), places_of(seen)).min(axis=0)
        # Objects that have stayed where they were show that it is the others that move.
        if np.mean(places < [_STILL_METRES + _STILL_RADII * each.radius for each in seen]) >= _STILL_SHARE:
            return
        camera = moved(np.zeros(3) if now.pose.viewpoint is None else now.pose.viewpoint, now.pose.to_fixed)
        if (motion := scene_motion(last, seen, camera)) is not None:
            for track in own:
                track.shift_world(motion)

    def _match_carried(
        self, free: Sequence[Track], seen: Sequence[Segment], matches: list[Track | None]
    ) -> None:
        """An object that is gone from one place, and one of its shape that is new in another."""
        new = [column for column, match in enumerate(matches) if match is None]
        if not (free and new):
            return
        cost = self._leaps(free, [seen[column] for column in new])
        for row, place in assign(cost):
            if looks_the_same(free[row].segment, seen[new[place]]):
                matches[new[place]] = free[row]

    def _leaps(self, tracks: Sequence[Track], seen: Sequence[Segment]) -> Floats:
        """The cost of each track's having been carried to each segment; infinite where it cannot have."""
        distances = cdist(places_of([track.segment for track in tracks]), places_of(seen))
        radii = np.log([track.segment.radius for track in tracks])
        unlike = np.abs(radii[:, None] - np.log([each.radius for each in seen]))
        seconds = np.array([self.unseen_for(track) for track in tracks])
        is_near = ((distances < _FARTHEST) & (unlike < SAME_SIZE)).any(axis=1).tolist()
        may_have_gone = [near and self._may_have_gone(own) for own, near in zip(tracks, is_near, strict=True)]
        reach = np.minimum(_LEAP + _SPEED * seconds * ((seconds < _REST_SECONDS) | may_have_gone), _FARTHEST)
        cost = distances / _FARTHEST + unlike / SAME_SIZE
        return np.where((distances < reach[:, None]) & (unlike < SAME_SIZE), cost, np.inf)

    def _may_have_gone(self, track: Track) -> bool:
        if track.presence.is_held:
            return track.presence.has_left(self._sight)
        # What left the view of a camera that has moved on is more likely still there than carried off.
        return track.presence.is_gone or _stood_still(track.segment.pose, self._sight.frame.pose)

    def _returning(
        self, segment: Segment, judgement: Judgement, taken: Collection[Track]
    ) -> tuple[Track | None, Likeness]:
        """One that something had hidden, or one of the same name that has only just vanished nearby."""
        free = [track for track in self._in_frame_of(segment.pose) if track not in taken]
        cost = self._leaps(free, [segment])[:, 0] if free else np.empty(0)
        last_frame = 1.5 * self.period
        for track in (
            free[row] for row in np.argsort(cost, kind="stable")[:_MOST_TRIES] if np.isfinite(cost[row])
        ):
            is_alike = looks_the_same(track.segment, segment)
            has_left = self._sight.is_whole and self._may_have_gone(track)
            if not (is_alike or has_left or self.unseen_for(track) <= last_frame):
                continue
            likeness = track.likeness_to(segment, judgement, self._sight)
            if likeness and track.views and track.views.agrees_with(judgement):
                return track, likeness
        return None, Likeness.ANOTHER

    def _change_frame(self, topic: str, old: CameraPose, new: CameraPose) -> None:
        """TF has come, or gone. The camera is taken not to have moved meanwhile."""
        motion = new.to_fixed @ np.linalg.inv(old.to_fixed)
        for track in self._in_frame_of(old):
            if track.segment.topic == topic:
                track.shift_world(motion)
                track.segment.pose = replace(track.segment.pose, fixed_frame=new.fixed_frame)

    def _end(self, tracks: Sequence[Track]) -> None:
        for track in tracks:
            del self.tracks[track.id]


def _stood_still(earlier: CameraPose, later: CameraPose) -> bool:
    return bool(np.abs(earlier.to_fixed - later.to_fixed).max() < 1e-6)
