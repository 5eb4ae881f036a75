"""`dcc teach`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dcc_perception.arrays import Floats
from dcc_perception.cli import common
from dcc_perception.cli.bag_run import BagRun, NodeOptions, with_node_options
from dcc_perception.cli.classes import SavedScans, print_losses
from dcc_perception.errors import DccError
from dcc_perception.files import check_editable
from dcc_perception.geometry.points import MIN_POINTS, as_vector, valid_rows
from dcc_perception.inputs.cloud_files import READABLE, is_organised, read_coloured_cloud

_BAG_ENDINGS = (".mcap", ".db3", ".bag", ".zstd")


@with_node_options
def teach(
    name: Annotated[str, Argument(help="The class.")],
    files: Annotated[list[Path], Argument(help="Cloud files of one object each, meshes, or bags.")],
    node: NodeOptions,
    viewpoint: common.Viewpoint = None,
    track: Annotated[int | None, Option(help="The object in a bag, by its track.")] = None,
    instance: Annotated[int | None, Option(help="The object in a bag, by its instance.")] = None,
    scans: SavedScans = None,
    check: Annotated[bool, Option(help="Say which classes the new one takes objects from.")] = True,
    as_json: common.Json = False,
) -> None:
    """Add a class to the prior named by --prior, from a few scans of it. The file is created if it is new."""
    from dcc_perception.recognition.prior.examples import decode_example
    from dcc_perception.teaching.describe import judge_example
    from dcc_perception.teaching.lesson import check_name, is_started, teach_class
    from dcc_perception.teaching.prior_text import class_fields
    from dcc_perception.teaching.rivals import find_losses, saved_scans

    if node.prior is None:
        raise DccError("say where the class goes, such as --prior my_classes.yaml")
    check_name(name)
    path = node.prior.expanduser()
    check_editable(path)
    node = replace(node, prior=path if is_started(path) else None)
    settings = common.settings_from(
        up=node.up,
        scale=node.scale,
        min_confidence=node.min_confidence,
        prior=node.prior,
        model=node.model,
        device=node.device,
    )
    up, camera = as_vector(settings.up or None, "up"), common.viewpoint_from(viewpoint, settings.scale)
    recognizer, saved = settings.recognizer(), saved_scans(scans) if scans else []

    shown = []
    for file in files:
        if not file.exists():
            raise DccError(f"{file}: no such file or folder")
        if file.is_dir() or file.suffix.lower() in _BAG_ENDINGS:
            own = _from_bag(file, node, track, instance)
        else:
            own = _from_file(file, up, camera, node.scale)
        for scan in own:
            judge_example(recognizer, decode_example(scan, str(file)))
        shown += own
    lesson = teach_class(path, name, shown, recognizer)
    taught, fields = lesson.taught, class_fields(lesson.taught, path.resolve().parent)
    if any(example.up is None for example in taught.examples):
        common.warn("some scans have no gravity, so the class may lie any way up; --up teaches it better")
    losses = find_losses(recognizer.changed(prior=lesson.prior), [taught.name], saved) if check else []
    if as_json:
        print(json.dumps({"name": taught.name, **fields, "losses": [loss._asdict() for loss in losses]}))
        return
    outcome = "described from them" if lesson.described else "its description is as it was"
    title = f"{path}: {taught.name} has {len(taught.examples)} example(s), {lesson.added} new; {outcome}"
    rows = [[key, json.dumps(value).replace('"', "")] for key, value in fields.items() if key != "examples"]
    common.print_table([["key", "value"], *rows], title)
    if check:
        print_losses([taught.name], losses)


def _from_file(path: Path, up: Floats | None, viewpoint: Floats | None, scale: float | None) -> list[bytes]:
    from dcc_perception.recognition.prior.examples import encode_example
    from dcc_perception.segmentation.scenes import is_whole_scene
    from dcc_perception.teaching.mesh_files import MESH_ENDINGS, is_mesh
    from dcc_perception.teaching.meshes import scan_mesh
    from dcc_perception.teaching.units import check_unit

    if path.suffix.lower() not in (*MESH_ENDINGS, *READABLE):
        raise DccError(
            f"{path}: teach takes a mesh ({', '.join(MESH_ENDINGS)}), a cloud ({', '.join(READABLE)}) "
            f"or a bag (its folder, {', '.join(_BAG_ENDINGS)}); export it as one of those"
        )
    # A camera's own PLY may have faces too, and its viewpoint tells it from a model of the whole object.
    if is_mesh(path) and (viewpoint is None or path.suffix.lower() != ".ply"):
        return scan_mesh(path, up, scale, common.warn)
    points, colours = read_coloured_cloud(path)
    points = points * (scale or 1)
    if valid_rows(points).sum() < MIN_POINTS:
        raise DccError(f"{path}: too few valid points; an object needs {MIN_POINTS}")
    if is_whole_scene(points, viewpoint, organised=is_organised(path)):
        raise DccError(
            f"{path}: this is a whole scene; cut the object out, or teach from a bag with --segment"
        )
    if scale is None:
        check_unit(path, points[valid_rows(points)], 1, common.warn)
    return [encode_example(points, up, viewpoint, colours)]


def _from_bag(path: Path, node: NodeOptions, track: int | None, instance: int | None) -> list[bytes]:
    from dcc_perception.inputs.bags import Bag
    from dcc_perception.teaching.sightings import Sightings

    sightings = Sightings(track, instance, common.warn)
    with Bag(path) as bag:
        BagRun(bag, node).feed(sightings)
    return sightings.chosen(str(path))
