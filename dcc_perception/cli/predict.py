"""`dcc predict`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dcc_perception.cli import common
from dcc_perception.cli.explain import explanation_json, explanation_lines, print_explanations
from dcc_perception.errors import DccError
from dcc_perception.files import check_output, new_file, refuse_existing
from dcc_perception.inputs.cloud_files import WRITABLE, is_organised, read_coloured_cloud, write_cloud
from dcc_perception.outputs.palette import colour_table
from dcc_perception.recognition.preprocessing.points import as_vector, valid_rows
from dcc_perception.recognition.result import Recognition


def predict(
    files: Annotated[list[Path], Argument(help="PCD, PLY, NPY or XYZ text, one object each.")],
    up: common.Up = None,
    viewpoint: common.Viewpoint = None,
    scale: common.Scale = None,
    metric: Annotated[bool, Option(help="--no-metric ignores size, for CAD shapes.")] = True,
    classes: common.Classes = None,
    min_confidence: common.MinConfidence = None,
    gripper_width: Annotated[float | None, common.as_in_node("gripper_width")] = None,
    appearance: Annotated[
        bool, Option(help="Add an image model's evidence, from the file's colours.")
    ] = False,
    appearance_model: Annotated[str | None, common.as_in_node("appearance_model")] = None,
    explain: common.Explain = False,
    cloud: Annotated[Path | None, Option(help="Write the coloured cloud to this new .ply or .pcd.")] = None,
    png: Annotated[Path | None, Option(help="Write a picture of every file's result.")] = None,
    prior: common.Prior = None,
    model: common.Model = None,
    device: common.Device = "auto",
    as_json: common.Json = False,
) -> None:
    """Name the object in each file, and label its parts."""
    from dcc_perception.grasping import with_grasps
    from dcc_perception.outputs.pictures import panel, sheet
    from dcc_perception.segmentation.scenes import WHOLE_SCENE, is_whole_scene

    settings = common.settings_from(
        up=up,
        scale=scale,
        classes=classes,
        min_confidence=min_confidence,
        gripper_width=gripper_width,
        appearance=appearance,
        appearance_model=appearance_model,
        prior=prior,
        model=model,
        device=device,
    )
    gravity = as_vector(settings.up or None, "up")
    camera = common.viewpoint_from(viewpoint, settings.scale)
    targets = _cloud_paths(cloud, files)
    check_output(png, ".png")
    refuse_existing(png)
    recognizer = settings.recognizer()
    wanted = recognizer.resolve_classes(settings.classes or None)

    rows, panels, failed = [["file", "class", "confidence", "parts (points)"]], [], False
    for path, target in zip(files, targets, strict=True):
        try:
            points, colours = read_coloured_cloud(path)
        except DccError as error:
            common.warn(str(error))
            failed = True
            continue
        points = points * settings.scale
        if metric and is_whole_scene(points, camera, organised=is_organised(path)):
            result = Recognition.unjudged(
                WHOLE_SCENE,
                recognizer.part_names,
                rows=len(points),
                points=int(valid_rows(points).sum()),
                upright=gravity is not None,
            )
        else:
            (judged,) = recognizer.judge_many([points], gravity, camera, metric)
            judged = recognizer.senses.weigh(judged, colours=colours, warn=common.warn)
            result = recognizer.label(judged, wanted, grasps=False)
            if metric:
                result = with_grasps(result, points, gravity, camera, gripper_width=settings.gripper_width)
        if result.warning:
            common.warn(f"{path}: {result.warning}")
        answer, reasons = result.to_json(), []
        if explain and not result.warning:
            reasons = recognizer.explain_judgement(judged, classes=settings.classes)
            answer["explanations"] = [explanation_json(reason) for reason in reasons]
        if as_json:
            print(json.dumps(answer), flush=True)
        elif reasons:
            print_explanations(reasons, str(path))
        rows.append([str(path), result.label, f"{result.confidence:.2f}", common.describe_parts(answer)])
        if target:
            valid = valid_rows(points)
            write_cloud(target, points[valid], colour_table(result.part_names)[result.part_ids[valid]])
        if png:
            drawn = [(reason.part_ids, explanation_lines(reason)) for reason in reasons]
            caption = [f"{result.label} {result.confidence:.2f}", path.name]
            grasps = [] if drawn else [part.grasps[0] for part in result.parts if part.grasps]
            for ids, lines in drawn or [(result.part_ids, caption)]:
                panels.append(panel(points, ids, result.part_names, lines, gravity, camera, grasps=grasps))
    if not as_json and len(rows) > 1:
        common.print_table(rows)
    if png and panels:
        with new_file(png) as draft:
            sheet(panels).save(draft)
    if failed:
        raise Exit(1)


def _cloud_paths(cloud: Path | None, files: Sequence[Path]) -> Sequence[Path | None]:
    """Where each file's coloured cloud goes: numbered, when there are several."""
    if cloud is None:
        return [None] * len(files)
    check_output(cloud, *WRITABLE)
    paths = [cloud.with_stem(f"{cloud.stem}_{number}") for number in range(1, len(files) + 1)]
    paths = paths if len(files) > 1 else [cloud]
    refuse_existing(*paths)
    return paths
