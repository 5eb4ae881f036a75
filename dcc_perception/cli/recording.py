"""Prints and records what a replay finds."""

import json
from collections import Counter
from collections.abc import Sequence

from dcc_perception.cli.common import warn
from dcc_perception.cli.explain import explanation_json, print_explanations
from dcc_perception.errors import Notices
from dcc_perception.evaluation.draft import TruthDraft
from dcc_perception.evaluation.truth import stamp_text
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.bag_writer import BagWriter
from dcc_perception.outputs.messages import Outputs
from dcc_perception.outputs.object_folder import ObjectFolder
from dcc_perception.outputs.text import describe_parts
from dcc_perception.recognizer import Recognizer
from dcc_perception.scene import Found, Scene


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
        self._warn = Notices(warn)
        self._outputs = Outputs(make)
        self._outputs.register(recognizer.prior.names, recognizer.part_names)
        self._latched = {
            "names": self._outputs.names(),
            "label_info": self._outputs.label_info(recognizer.min_confidence),
        }

    def on_object(self, scene: Scene, found: Found) -> None:
        result, answer = found.recognition, scene.to_json(found)
        self.labels[result.label] += 1
        if self.draft:
            self.draft.on_object(scene, found)
        if self.objects and (path := self.objects.add(scene, found)):
            answer["file"] = str(path)
        reasons = []
        if self._explain and found.judgement and not result.warning:
            reasons = self._recognizer.explain_judgement(found.judgement, classes=self._classes)
            answer["explanations"] = [explanation_json(reason) for reason in reasons]
        if self._as_json:
            print(json.dumps(answer), flush=True)
            return
        where = f"{stamp_text(scene.stamp)} {scene.topic} #{found.instance}"
        cells = where, f"{result.label} {result.confidence:.2f}", describe_parts(answer), answer.get("file")
        print(*filter(None, cells), sep="  ")
        if reasons:
            print_explanations(reasons)

    def on_scene(self, scene: Scene) -> None:
        if self.draft:
            self.draft.on_scene(scene)
        if not self.bag:
            return
        time = round(scene.latest * SECOND)
        while self._latched:
            name, message = self._latched.popitem()
            self.bag.write(f"/dcc/{name}", time, message, latched=True)
        for found in scene.found:
            self.bag.write("/dcc/labels", time, self._outputs.label(scene, found))
        for name, build in self._outputs.per_scene.items():
            self.bag.write(f"/dcc/{name}", time, build(scene))
        self.bag.flush()

    def on_warning(self, text: str) -> None:
        self._warn.once(text)
