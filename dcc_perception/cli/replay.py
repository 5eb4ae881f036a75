"""`dcc replay`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from dcc_perception.cli import common
from dcc_perception.cli.bag_run import BagPath, BagRun, NodeOptions, with_node_options
from dcc_perception.files import check_output, refuse_existing


@with_node_options
def replay(
    bag: BagPath,
    node: NodeOptions,
    out: Annotated[Path | None, Option(help="Write the node's topics to this new bag folder.")] = None,
    write_truth: Annotated[
        Path | None, Option(help="Write a row for each track to this new CSV, and a picture beside it.")
    ] = None,
    save_objects: Annotated[
        Path | None, Option(help="Write each object to this new folder, as a .ply with z up.")
    ] = None,
    classes: common.Classes = None,
    explain: common.Explain = False,
    as_json: common.Json = False,
) -> None:
    """Run a bag through the recognizer, as the node would. No ROS is needed."""
    from dcc_perception.cli.recording import Recording
    from dcc_perception.evaluation.draft import TruthDraft
    from dcc_perception.inputs.bags import Bag
    from dcc_perception.outputs.bag_writer import BagWriter
    from dcc_perception.outputs.object_folder import ObjectFolder

    refuse_existing(out, write_truth, save_objects)
    check_output(write_truth, ".csv")
    with ExitStack() as stack:
        run = BagRun(stack.enter_context(Bag(bag)), node, classes)
        recording = Recording(run.recognizer, run.settings.classes, explain=explain, as_json=as_json)
        if out:
            recording.bag = stack.enter_context(BagWriter(out))
        if write_truth:
            recording.draft = stack.enter_context(TruthDraft(write_truth))
        if save_objects:
            recording.objects = ObjectFolder(save_objects)
        counts = run.feed(recording)
    if recording.draft and recording.draft.sheets:
        common.warn(f"pictures of the rows: {', '.join(map(str, recording.draft.sheets))}")
    labels = ", ".join(f"{name} {count}" for name, count in recording.labels.most_common()) or "no objects"
    common.warn(f"{counts['messages']} messages, {counts['messages skipped']} skipped: {labels}")
