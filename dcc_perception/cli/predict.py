"""`dcc predict`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from typer import Argument, Exit, Option

from dcc_perception.arrays import Floats
from dcc_perception.cli import common
from dcc_perception.cli.explain import explanation_json, explanation_lines, print_explanations
from dcc_perception.errors import DccError
from dcc_perception.files import check_output, new_file, refuse_existing
from dcc_perception.geometry.points import as_vector, valid_rows
from dcc_perception.inputs.cloud_files import WRITABLE, is_organised, read_coloured_cloud, write_cloud
from dcc_perception.inputs.frame_files import FRAME_ENDINGS, read_frame
from dcc_perception.outputs.palette import colour_table
from dcc_perception.outputs.text import describe_parts
from dcc_perception.results import Recognition
from dcc_perception.stream.settings import Settings

if TYPE_CHECKING:
    from dcc_perception.recognition.judgement import Judgement
    from dcc_perception.recognizer import Recognizer


class _Answer(NamedTuple):
    name: str
    points: Floats
    result: Recognition
    judgement: "Judgement | None"
    up: Floats | None
    viewpoint: Floats | None


def predict(
    files: Annotated[
        list[Path],
        Argument(help="PCD, PLY, NPY or XYZ text, one object each; or depth images and .npz frames."),
    ],
    intrinsics: Annotated[
        str | None, Option(metavar="K", help="A depth image's fx,fy,cx,cy, or a file that holds them.")
    ] = None,
    colour: Annotated[Path | None, Option("--colour", "--color", help="Its colour image, aligned.")] = None,
    mask: Annotated[
        Path | None, Option(help="Its image of instance ids. Without one, it is segmented.")
    ] = None,
    up: common.Up = None,
    viewpoint: common.Viewpoint = None,
    scale: common.Scale = None,
    metric: Annotated[bool, Option(help="--no-metric ignores size, for CAD shapes.")] = True,
    classes: common.Classes = None,
    min_confidence: common.MinConfidence = None,
    gripper: Annotated[str | None, common.as_in_node("gripper")] = None,
    gripper_width: Annotated[float | None, common.as_in_node("gripper_width")] = None,
    min_grasp_chance: Annotated[float | None, common.as_in_node("min_grasp_chance")] = None,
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
    """Name the objects in each file, and label their parts."""
    from dcc_perception.grasping.gripper import load_gripper, outline
    from dcc_perception.outputs.pictures import panel, sheet

    settings = common.settings_from(
        up=up,
        scale=scale,
        classes=classes,
        min_confidence=min_confidence,
        gripper=gripper,
        gripper_width=gripper_width,
        min_grasp_chance=min_grasp_chance,
        appearance=appearance,
        appearance_model=appearance_model,
        prior=prior,
        model=model,
        device=device,
    )
    if (colour or mask) and len(files) > 1:
        raise DccError("--colour and --mask go with one depth image")
    camera = common.viewpoint_from(viewpoint, settings.scale)
    targets = _cloud_paths(cloud, files)
    check_output(png, ".png")
    refuse_existing(png)
    hand = load_gripper(settings.gripper, settings.gripper_width or None)
    recognizer = settings.recognizer()
    recognizer.resolve_classes(settings.classes)

    rows, panels, failed = [["file", "class", "confidence", "parts (points)"]], [], False
    for path, target in zip(files, targets, strict=True):
        try:
            if intrinsics or colour or mask or path.suffix.lower() in FRAME_ENDINGS:
                frame = read_frame(path, intrinsics, colour, mask) | ({"depth_scale": scale} if scale else {})
                answers = _of_frame(path, frame, settings, recognizer)
            else:
                answers = [_of_cloud(path, camera, settings, recognizer, metric=metric)]
        except DccError as error:
            common.warn(str(error))
            failed = True
            continue
        for name, points, result, judgement, gravity, eye in answers:
            if result.warning:
                common.warn(f"{name}: {result.warning}")
            answer, reasons = result.to_json(), []
            if explain and judgement and not result.warning:
                reasons = recognizer.explain_judgement(judgement, classes=settings.classes)
                answer["explanations"] = [explanation_json(reason) for reason in reasons]
            if as_json:
                print(json.dumps(answer), flush=True)
            elif reasons:
                print_explanations(reasons, name)
            rows.append([name, result.label, f"{result.confidence:.2f}", describe_parts(answer)])
            if png:
                drawn = [(reason.part_ids, explanation_lines(reason)) for reason in reasons]
                caption = [f"{result.label} {result.confidence:.2f}", Path(name).name]
                grippers = [] if drawn else [outline(grasp, hand) for grasp in result.best_grasps]
                for ids, lines in drawn or [(result.part_ids, caption)]:
                    panels.append(
                        panel(points, ids, result.part_names, lines, gravity, eye, grippers=grippers)
                    )
        if target and answers:
            points = np.concatenate([each.points for each in answers])
            ids, valid = np.concatenate([each.result.part_ids for each in answers]), valid_rows(points)
            write_cloud(target, points[valid], colour_table(recognizer.part_names)[ids[valid]])
    if not as_json and len(rows) > 1:
        common.print_table(rows)
    if png and panels:
        with new_file(png) as draft:
            sheet(panels).save(draft)
    if failed:
        raise Exit(1)


def _of_frame(
    path: Path, frame: dict[str, Any], settings: Settings, recognizer: "Recognizer"
) -> list[_Answer]:
    from dcc_perception.perception import Perception

    parameters = settings.of_perception | {"tracking": False}
    perception = Perception(recognizer=recognizer, warn=common.warn, **parameters)
    try:
        scene = perception.step(**frame, up=settings.up or None)
    except DccError as error:
        raise DccError(f"{path}: {error}") from error
    if not scene.found:
        common.warn(f"{path}: no objects")
    seen = scene.pose.up, scene.pose.viewpoint
    return [
        _Answer(f"{path} #{each.instance}", each.points, each.reported, each.judgement, *seen)
        for each in scene.found
    ]


def _of_cloud(
    path: Path, viewpoint: Floats | None, settings: Settings, recognizer: "Recognizer", *, metric: bool
) -> _Answer:
    from dcc_perception.grasping import with_grasps
    from dcc_perception.segmentation.scenes import WHOLE_SCENE, is_whole_scene

    points, colours = read_coloured_cloud(path)
    points, up = points * settings.scale, as_vector(settings.up or None, "up")
    if metric and is_whole_scene(points, viewpoint, organised=is_organised(path)):
        return _Answer(
            str(path),
            points,
            Recognition.unjudged(WHOLE_SCENE, recognizer.part_names, points, up),
            None,
            up,
            viewpoint,
        )
    (judgement,) = recognizer.judge_many([points], up, viewpoint, metric)
    judgement = recognizer.appearance.weigh(judgement, colours=colours, warn=common.warn)
    result = recognizer.label(judgement, recognizer.resolve_classes(settings.classes or None), grasps=False)
    if metric:
        result = with_grasps(
            result,
            points,
            up,
            viewpoint,
            gripper=settings.gripper,
            gripper_width=settings.gripper_width or None,
            min_grasp_chance=settings.min_grasp_chance,
        )
    return _Answer(str(path), points, result, judgement, up, viewpoint)


def _cloud_paths(cloud: Path | None, files: Sequence[Path]) -> Sequence[Path | None]:
    """Where each file's coloured cloud goes: numbered, when there are several."""
    if cloud is None:
        return [None] * len(files)
    check_output(cloud, *WRITABLE)
    paths = [cloud.with_stem(f"{cloud.stem}_{number}") for number in range(1, len(files) + 1)]
    paths = paths if len(files) > 1 else [cloud]
    refuse_existing(*paths)
    return paths
