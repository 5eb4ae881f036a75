"""`dcc replay` and `dcc evaluate`."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.progress import Progress
from typer import Argument, Context, Option

from dcc_perception.cli import common
from dcc_perception.errors import DccError
from dcc_perception.files import refuse_existing
from dcc_perception.stream.settings import Settings, as_list

if TYPE_CHECKING:
    from dcc_perception.io.bags import Bag
    from dcc_perception.recognizer import Recognizer
    from dcc_perception.stream.pipeline import Listener

BagPath = Annotated[Path, Argument(help="A ROS 2 bag folder, .mcap or .db3, or a ROS 1 .bag.")]
Topics = Annotated[
    list[str] | None, Option("--topic", help="Cloud topic; may repeat.", show_default="the only one")
]
Segment = Annotated[bool, Option("--segment", help="Cut objects out of whole camera frames.")]
Setting = Annotated[str | None, Option(help="As the node's parameter.")]


def replay(
    context: Context,
    bag: BagPath,
    topic: Topics = None,
    segment: Segment = False,
    out: Annotated[Path | None, Option(help="Write the node's topics to this new bag folder.")] = None,
    write_truth: Annotated[
        Path | None, Option(help="Write the answers to this new CSV, to correct by hand.")
    ] = None,
    up: common.Up = None,
    upright_frame: Setting = None,
    imu_topic: Setting = None,
    sensor_frame: Setting = None,
    instance_field: Setting = None,
    background_ids: Setting = None,
    scale: common.Scale = None,
    classes: common.Classes = None,
    min_confidence: common.MinConfidence = None,
    prior: common.Prior = None,
    model: common.Model = None,
    device: common.Device = "auto",
    as_json: common.Json = False,
) -> None:
    """Run a bag through the recognizer, as the node would. No ROS is needed."""
    from dcc_perception.cli.recording import Recording
    from dcc_perception.evaluation.truth import TruthDraft
    from dcc_perception.io.bag_writer import BagWriter
    from dcc_perception.io.bags import Bag

    refuse_existing(out, write_truth)
    if write_truth and write_truth.suffix.lower() != ".csv":
        raise DccError(f"{write_truth}: the truth file's name must end in .csv")
    with ExitStack() as stack:
        source = stack.enter_context(Bag(bag))
        settings, recognizer = _set_up(source, context.params)
        writer = stack.enter_context(BagWriter(out)) if out else None
        draft = None
        if write_truth:
            draft = TruthDraft(stack.enter_context(write_truth.open("x", newline="", encoding="utf-8")))
        recording = Recording(recognizer, writer, draft, as_json=as_json)
        counts = _run(source, settings, recognizer, recording, segment=segment)
    labels = ", ".join(f"{name} {count}" for name, count in recording.labels.most_common()) or "no objects"
    common.warn(f"{counts['messages']} messages, {counts['messages skipped']} skipped: {labels}")


def evaluate(
    context: Context,
    bag: BagPath,
    truth: Annotated[Path | None, Option(help="CSV or YAML of stamp, instance and class.")] = None,
    class_field: Annotated[
        str, Option(help="The cloud's field of true class ids, when there is no --truth.")
    ] = "true_class",
    part_field: Annotated[str, Option(help="The cloud's field of true part ids.")] = "true_part",
    names: Annotated[
        Path | None, Option(help="Names for those ids.", show_default="as in dcc classes")
    ] = None,
    html: Annotated[Path | None, Option(help="Write the report to this page.")] = None,
    topic: Topics = None,
    segment: Segment = False,
    up: common.Up = None,
    upright_frame: Setting = None,
    imu_topic: Setting = None,
    sensor_frame: Setting = None,
    instance_field: Setting = None,
    background_ids: Setting = None,
    scale: common.Scale = None,
    min_confidence: common.MinConfidence = None,
    prior: common.Prior = None,
    model: common.Model = None,
    device: common.Device = "auto",
    as_json: common.Json = False,
) -> None:
    """Replay a bag, and report how often the answers were right."""
    from dcc_perception.evaluation import scoring
    from dcc_perception.evaluation.page import render_page
    from dcc_perception.evaluation.report import build_report, report_tables
    from dcc_perception.evaluation.truth import read_truth
    from dcc_perception.io.bags import Bag
    from dcc_perception.networks.weights import read_provenance

    if html and (html.suffix.lower() not in (".html", ".htm") or not html.parent.is_dir()):
        raise DccError(f"{html}: the page's name must end in .html, in a folder that exists")
    rows = read_truth(truth) if truth else []
    if truth and not any(row.usable for row in rows):
        raise DccError(f"{truth}: no row is reviewed; check each class, then set reviewed to yes")
    with Bag(bag) as source:
        settings, recognizer = _set_up(source, context.params)
        known = recognizer.prior.names
        ids = {"classes": dict(enumerate(known)), "parts": dict(enumerate(recognizer.part_names))}
        ids |= scoring.read_names(names) if names else {}
        labels = scoring.RowTruth(rows) if truth else scoring.FieldTruth(class_field, ids["classes"])
        scorer = scoring.Scorer(labels, known, part_field, ids["parts"])
        try:
            counts = _run(source, settings, recognizer, scorer, segment=segment)
        except scoring.AmbiguousTruthError as error:
            raise DccError(str(error)) from error
    if not (outcomes := scorer.outcomes()):
        raise DccError(f"{bag}: no object has a field {class_field!r}; give --truth or --class-field")
    if len(scorer.unmatched()) == len(outcomes):
        common.warn(f"{truth}: no row matches; stamps are the clouds' own, in seconds or whole nanoseconds")
    counts["truth rows not reviewed or with no class"] = sum(not row.usable for row in rows)
    report = build_report(scorer, known, read_provenance(recognizer.model_path).get("classes", []), counts)
    if html:
        html.write_text(render_page(f"dcc evaluate: {bag.name}", report, scorer.worst()), encoding="utf-8")
    if as_json:
        print(json.dumps(report))
        return
    for title, table in report_tables(report).items():
        common.print_table(table, title)
    answers = [
        [name, ", ".join(f"{a} {n}" for a, n in row.items())] for name, row in report["confusion"].items()
    ]
    common.print_table([["truth", "answers"], *answers], "Confusion")


def _set_up(bag: Bag, options: dict[str, Any]) -> tuple[Settings, Recognizer]:
    """Options named as the node's parameters become those parameters."""
    from dcc_perception.stream.replay import pose_topics

    topics = bag.cloud_topics(as_list(",".join(options["topic"] or ())), "--topic")
    shared = {name: value for name, value in options.items() if name in Settings.__dataclass_fields__}
    settings = common.settings_from(**shared, topics=topics)
    pose_topics(bag, settings)
    recognizer = settings.recognizer()
    recognizer.resolve_classes(settings.classes)
    recognizer.warm_up()
    return settings, recognizer


def _run(
    bag: Bag, settings: Settings, recognizer: Recognizer, listener: Listener, *, segment: bool
) -> dict[str, int]:
    from dcc_perception.stream.replay import replay

    screen = common.console(stderr=True)
    # Lines piped elsewhere must not be drawn above the bar, on standard error.
    shared = common.console().is_terminal
    with Progress(
        console=screen, transient=True, disable=not screen.is_terminal, redirect_stdout=shared
    ) as progress:
        steps = replay(bag, settings, recognizer, listener, segment=segment)
        read = Counter(progress.track(steps, bag.count(settings.topics), description="replaying"))
    if read[False] and not read[True]:
        raise DccError(f"{bag.path}: none of its {read[False]} cloud messages could be used")
    return {"messages": read.total(), "messages skipped": read[False]}
