"""Prints and records what a replay finds."""

import json
from collections import Counter
from collections.abc import Sequence

from dcc_perception.cli.common import describe_parts, warn
from dcc_perception.cli.explain import explanation_json, print_explanations
from dcc_perception.errors import problem_kind
from dcc_perception.evaluation.draft import TruthDraft
from dcc_perception.evaluation.truth import stamp_text
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.bag_writer import BagWriter
from dcc_perception.outputs.frames import Found, Frame
from dcc_perception.outputs.messages import Outputs
from dcc_perception.outputs.object_folder import ObjectFolder
from dcc_perception.recognition.recognizer import Recognizer

_MAX_WARNINGS = 100


class Recording:
    """A pipeline listener. It also writes to each of `bag`, `draft` and `objects` that is set."""

    def __init__(
        self, recognizer: Recognizer, classes: Sequence[str], *, explain: bool, as_json: bool
    ) -> None:
        self.bag: BagWriter | None = None
        self.draft: TruthDraft | None = None
        self.objects: ObjectFolder | None = None
        self.labels: Counter[str] = Counter()
        self._recognizer, self._classes = recognizer, classes
        self._explain, self._as_json = explain, as_json
        self._warned: set[str] = set()
        self._outputs = Outputs(make)
        self._outputs.register(recognizer.prior.names, recognizer.part_names)
        self._latched = {
            "names": self._outputs.names(),
            "label_info": self._outputs.label_info(recognizer.min_confidence),
        }

    def on_object(self, frame: Frame, found: Found) -> None:
        result, answer = found.recognition, frame.to_json(found)
        self.labels[result.label] += 1
        if self.draft:
            self.draft.on_object(frame, found)
        if self.objects and (path := self.objects.add(frame, found)):
            answer["file"] = str(path)
        reasons = []
        if self._explain and found.judgement and not result.warning:
            reasons = self._recognizer.explain_judgement(found.judgement, classes=self._classes)
            answer["explanations"] = [explanation_json(reason) for reason in reasons]
        if self._as_json:
            print(json.dumps(answer), flush=True)
            return
        where = f"{stamp_text(frame.stamp)} {frame.topic} #{found.instance}"
        cells = where, f"{result.label} {result.confidence:.2f}", describe_parts(answer), answer.get("file")
        print(*filter(None, cells), sep="  ")
        if reasons:
            print_explanations(reasons)

    def on_frame(self, frame: Frame) -> None:
        if self.draft:
            self.draft.on_frame(frame)
        if not self.bag:
            return
        time = round(frame.latest * SECOND)
        while self._latched:
            name, message = self._latched.popitem()
            self.bag.write(f"/dcc/{name}", time, message, latched=True)
        for found in frame.objects:
            self.bag.write("/dcc/labels", time, self._outputs.label(frame, found))
        for name, build in self._outputs.per_frame.items():
            self.bag.write(f"/dcc/{name}", time, build(frame))
        self.bag.flush()

    def on_warning(self, text: str) -> None:
        if problem_kind(text) not in self._warned and len(self._warned) < _MAX_WARNINGS:
            self._warned.add(problem_kind(text))
            warn(text)
