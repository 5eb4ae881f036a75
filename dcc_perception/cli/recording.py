"""Prints and records what a replay finds."""

from collections import Counter

from dcc_perception.cli.common import describe_parts, warn
from dcc_perception.errors import problem_kind
from dcc_perception.evaluation.truth import TruthDraft, stamp_text
from dcc_perception.io.bag_messages import make
from dcc_perception.io.bag_writer import BagWriter
from dcc_perception.io.transforms import SECOND
from dcc_perception.recognizer import Recognizer
from dcc_perception.stream.frames import Found, Frame
from dcc_perception.stream.messages import Outputs

_MAX_WARNINGS = 100


class Recording:
    def __init__(
        self, recognizer: Recognizer, bag: BagWriter | None, draft: TruthDraft | None, *, as_json: bool
    ) -> None:
        self.labels: Counter[str] = Counter()
        self._bag, self._draft, self._as_json = bag, draft, as_json
        self._warned: set[str] = set()
        self._latched: dict[str, object] = {}
        if bag:
            self._outputs = Outputs(make)
            self._outputs.register(recognizer.prior.names, recognizer.part_names)
            self._latched = {
                "names": self._outputs.names(),
                "label_info": self._outputs.label_info(recognizer.min_confidence),
            }

    def on_object(self, frame: Frame, found: Found) -> None:
        result = found.recognition
        self.labels[result.label] += 1
        if self._as_json:
            print(frame.json_line(found), flush=True)
        else:
            answer = f"{result.label} {result.confidence:.2f}"
            where = f"{stamp_text(frame.stamp)} {frame.topic} #{found.instance}"
            print(where, answer, describe_parts(result.to_json()), sep="  ")
        if self._draft:
            self._draft.add(frame.stamp, found.instance, result.label, frame.topic, result.confidence)

    def on_frame(self, frame: Frame) -> None:
        if not self._bag:
            return
        time = round(frame.latest * SECOND)
        while self._latched:
            name, message = self._latched.popitem()
            self._bag.write(f"/dcc/{name}", time, message, latched=True)
        for found in frame.objects:
            self._bag.write("/dcc/labels", time, self._outputs.label(frame, found))
        for name, build in self._outputs.per_frame.items():
            self._bag.write(f"/dcc/{name}", time, build(frame))

    def on_warning(self, text: str) -> None:
        if problem_kind(text) not in self._warned and len(self._warned) < _MAX_WARNINGS:
            self._warned.add(problem_kind(text))
            warn(text)
