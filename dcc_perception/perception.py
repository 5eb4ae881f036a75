"""The whole algorithm: a frame in, a scene out."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from dcc_perception.arrays import Floats
from dcc_perception.blas import one_blas_thread
from dcc_perception.errors import Notices
from dcc_perception.frame import Frame
from dcc_perception.grasping.frame_planner import FramePlanner, Fresh
from dcc_perception.grasping.gripper import load_gripper
from dcc_perception.grasping.planner import Planner
from dcc_perception.inputs.arrays import ArrayReader
from dcc_perception.parameters import Parameters
from dcc_perception.recognition.appearance.detections import DetectionMatcher
from dcc_perception.recognition.appearance.image_classifier import ImageClassifier
from dcc_perception.recognition.judgement import Judgement, Term
from dcc_perception.recognition.terms.wholeness import doubt
from dcc_perception.recognition.workers import batched
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import Recognition
from dcc_perception.scene import Found, Scene
from dcc_perception.segment import Segment
from dcc_perception.segmentation.levelling import Leveller
from dcc_perception.segmentation.segmenter import Segmenter
from dcc_perception.tracking.refresh import carry_over
from dcc_perception.tracking.track import Track
from dcc_perception.tracking.tracker import Tracker

_BATCH = 4  # objects; the height maps of more would outgrow the cache


@dataclass(frozen=True, eq=False)
class Rules:
    """What may change while frames come. It is replaced whole, so that no frame sees half a change."""

    recognizer: Recognizer
    wanted: Collection[str]


class Perception:
    """Finds, names and tracks the objects in a camera's frames, labels their parts and offers grasps.

    `parameters` are the node's that apply, such as `device`, `prior`, `tracking` and `appearance`. A
    `recognizer` stands in for those that would build one. When `live`, no frame waits for the image model.
    """

    def __init__(
        self,
        *,
        recognizer: Recognizer | None = None,
        warn: Callable[[str], None] = warnings.warn,
        live: bool = False,
        **parameters: Any,
    ) -> None:
        self._parameters = own = Parameters().updated(parameters)
        self._warn = notices = Notices(warn)
        self._arrays = ArrayReader(own.workspace_box, notices)
        self._leveller = Leveller(own.background_ids, notices)
        self._planner = Planner(load_gripper(own.gripper, own.gripper_width or None), own.min_grasp_chance)
        self.tracker = Tracker()
        self._detections = DetectionMatcher(notices)
        self._images = ImageClassifier(notices, live=live and own.tracking)
        self.configure(recognizer or Recognizer(**own.of_recognizer), own.classes)
        self._segmenter = Segmenter(own.background_ids, notices, self.rules.recognizer.device, own.threads)

    def configure(self, recognizer: Recognizer, classes: Sequence[str]) -> None:
        """Takes effect from the next frame. Raises, and changes nothing, if the two disagree."""
        self.rules = Rules(recognizer, recognizer.resolve_classes(classes or None))

    def load_segmenter(self) -> None:
        """Now, and not when the first frame that needs it has come."""
        self._segmenter.warm_up()

    @one_blas_thread()
    def step(
        self,
        depth: ArrayLike | Frame,
        intrinsics: ArrayLike | None = None,
        *,
        depth_scale: float = 0.001,
        colour: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        up: ArrayLike | None = None,
        stamp: float | None = None,
    ) -> Scene:
        """One frame: `depth` is `[height, width]`, and metres once multiplied by `depth_scale`.

        With no `mask` of instance ids, it segments. `pose` is 4x4, from the optical frame to a world with z
        up; results are in that world, or else in the optical frame, where `up` may give gravity. `stamp` is
        in seconds, and is now by default. The node and replay pass a `Frame`, which holds all of that.
        """
        frame = self._arrays.read(depth, intrinsics, depth_scale, colour, mask, pose, up, stamp)
        rules, tracker = self.rules, self.tracker if self._parameters.tracking else Tracker()

        frame = self._leveller.levelled(frame)
        segments, supports = self._segmenter.segments(frame)
        planner = FramePlanner(frame, segments, supports, self._planner, self._warn)
        tracks = tracker.update(segments, frame)
        results, due = carry_over(tracks, tracker.period, rules, partial(self._evidence, rules, frame))
        for segment, result in planner.cleared(results).items():
            results[segment] = result
            tracks[segment].keep_replanned(result)
        for batch in batched(zip(due, _by_shape(rules, frame, due), strict=True), _BATCH, first=1):
            tracks |= {segment: tracker.confirm(tracks[segment], segment, alone) for segment, alone in batch}
            results |= self._answers(
                rules, frame, planner, {tracks[segment]: alone for segment, alone in batch}
            )
        remembered = tracker.remember(tracks, results, planner.allows)
        found = self._found(rules.recognizer, frame, segments, tracks, results)
        return Scene.of(frame, found, remembered, self._planner.gripper)

    def _answers(
        self, rules: Rules, frame: Frame, planner: FramePlanner, by_shape: Mapping[Track, Judgement]
    ) -> dict[Segment, Recognition]:
        """Weighs, labels and plans a few objects together. Their tracks keep the answers."""
        label = partial(rules.recognizer.label_many, wanted=rules.wanted, grasps=False)
        evidence = {track: self._evidence(rules, frame, track.segment, track) for track in by_shape}
        judgements = {
            track: alone.with_terms(_other_terms(rules, frame, track, evidence[track]))
            for track, alone in by_shape.items()
        }
        fresh = []
        for track, result in zip(judgements, label([*judgements.values()]), strict=True):
            fresh.append(Fresh(track.segment, *track.steadied(result), track.notes, track.carried))
            if track.views and track.views.shows_more_than(result.label):
                track.views.note_parts(*label([by_shape[track]]))
        results = planner.renewed(fresh)
        for track, judgement in judgements.items():
            track.keep(results[track.segment], judgement, evidence[track], rules)
        return results

    def _evidence(self, rules: Rules, frame: Frame, segment: Segment, track: Track) -> Mapping[str, Floats]:
        """What a detector and the image model say of it, as far as that is known now."""
        appearance = rules.recognizer.appearance
        evidence = self._detections.evidence(frame, segment, track.notes, appearance.hints)
        if appearance.looks:
            evidence = {**evidence, **self._images.evidence(frame, segment, track.notes, appearance.looks)}
        return evidence

    def _found(
        self,
        recognizer: Recognizer,
        frame: Frame,
        segments: Sequence[Segment],
        tracks: Mapping[Segment, Track],
        results: Mapping[Segment, Recognition],
    ) -> list[Found]:
        def found(segment: Segment) -> Found:
            if segment.refusal:
                unjudged = Recognition.unjudged(
                    segment.refusal, recognizer.part_names, segment.points, frame.pose.up
                )
                return Found(frame, segment, unjudged)
            track, kept = tracks[segment], tracks[segment].kept.get(frame.topic)
            number = track.id if self._parameters.tracking else None
            return Found(frame, segment, results[segment], kept.judgement if kept else None, number)

        self._detections.check(frame, segments, recognizer.appearance.hints)
        for problem in () if frame.earlier else frame.pose.warnings:
            self._warn(problem)
        return [found(segment) for segment in segments]


def _by_shape(rules: Rules, frame: Frame, segments: Sequence[Segment]) -> Iterator[Judgement]:
    """Later ones are judged on other threads while the caller finishes the first."""
    clouds = [segment.points for segment in segments]
    return rules.recognizer.judge_many(clouds, frame.pose.up, frame.pose.viewpoint)


def _other_terms(rules: Rules, frame: Frame, track: Track, evidence: Mapping[str, Floats]) -> list[Term]:
    appearance = rules.recognizer.appearance
    return [
        Term("earlier views", track.earlier_views),
        *appearance.terms(evidence, frame.colours_of(track.segment) if appearance.taught else None),
        Term(
            "wholeness", partial(doubt, 1.0 if rules.recognizer.score == "paper" else track.segment.wholeness)
        ),
        Term("last answer", partial(track.last_answer, rules.recognizer.min_confidence)),
    ]
