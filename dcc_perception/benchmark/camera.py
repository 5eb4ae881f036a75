"""The jobs that start from a bare camera's frame."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.benchmark.footage import WORLD, Footage, link_message
from dcc_perception.benchmark.timing import Job
from dcc_perception.inputs import bag_messages
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.camera_messages import image_of
from dcc_perception.recognizer import Recognizer
from dcc_perception.segmentation.tabletop import segment_cloud, segment_depth
from dcc_perception.stream.emitting import Listener
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings

MOVING_CAMERA = "moving camera: "
_RATE = 30
_STILLS, _USUAL = 8, 14  # frames; objects


def camera_jobs(footage: list[Footage], recognizer: Recognizer, listener: Listener) -> dict[str, Job]:
    """Every segmenter job takes the same frames, each once a round."""
    stills = [footage[row] for row in np.unique(np.linspace(0, len(footage) - 1, _STILLS).astype(int))]
    grids, large = [each.points() for each in stills], [each.enlarged() for each in stills]
    clouds = [grid[grid[..., 2] > 0] for grid in grids]

    def over_stills(run: Callable[[int], object]) -> Job:
        return Job(lambda call: run(call % len(stills)), len(stills))

    def segmenting(frames: list[Footage], *, colour: bool) -> Job:
        def run(number: int) -> object:
            own = frames[number]
            return segment_depth(
                own.depth[0], own.intrinsics, own.scale, colour=own.colour if colour else None
            )

        return over_stills(run)

    jobs = {
        "segment": segmenting(stills, colour=False),
        "segment 1280x720": segmenting(large, colour=False),
        "segment organised": over_stills(lambda number: segment_cloud(grids[number])),
        "segment unordered": over_stills(lambda number: segment_cloud(clouds[number])),
    }
    if all(each.colour is not None for each in stills):
        jobs["segment with colour"] = segmenting(stills, colour=True)
    with suppress(ImportError):
        recipe = _open3d_recipe()
        jobs["open3d"] = over_stills(lambda number: recipe(clouds[number]))
    for each in footage:
        if each.poses is not None:
            jobs[MOVING_CAMERA + each.name] = _moving_camera(each, each.poses, recognizer, listener)
    return jobs


def new_frames(footage: list[Footage], recognizer: Recognizer, listener: Listener) -> dict[str, Job]:
    """Each goes to a pipeline that has seen nothing. They are the frames with nearest 14 objects."""

    def surplus(own: Footage) -> int:
        return abs(
            len(segment_depth(own.depth[0], own.intrinsics, own.scale, colour=own.colour).objects) - _USUAL
        )

    def job(frames: list[Footage]) -> Job:
        return Job(lambda call: _answer(frames[call % len(frames)], recognizer, listener), len(frames))

    stills = sorted(footage, key=surplus)[:_STILLS]
    return {"new frame": job(stills), "ten times the pixels": job([each.tenfold() for each in stills])}


def _answer(footage: Footage, recognizer: Recognizer, listener: Listener) -> None:
    make, colour = bag_messages.make, ("colour",) * (footage.colour is not None)
    settings = Settings(depth_topic=("depth",), image_topic=colour, segment=True, scale=footage.scale)
    player, depth = Player(settings, recognizer, listener), footage.image(make, 0, SECOND)
    player.show("camera_info", footage.camera_info(make), 1)
    if footage.colour is not None:
        player.show("colour", image_of(make, depth.header, footage.colour), 1)
    player.show("depth", depth, 1)


def _open3d_recipe() -> Callable[[Floats], object]:
    """What most people would write: 5 mm voxels, the largest plane, and DBSCAN on the rest."""
    import open3d

    # Before 0.20 it has no such call, and follows the OpenMP limit that torch has set.
    getattr(open3d.utility, "set_max_threads", int)(1)

    def segment(points: Floats) -> object:
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))
        cloud = cloud.voxel_down_sample(0.005)
        _, table = cloud.segment_plane(distance_threshold=0.01, ransac_n=3, num_iterations=200)
        return cloud.select_by_index(table, invert=True).cluster_dbscan(eps=0.015, min_points=10)

    return segment


def _moving_camera(footage: Footage, poses: Floats, recognizer: Recognizer, listener: Listener) -> Job:
    """A round plays the recording once, to a new pipeline. Its first frame is the warm-up."""
    make = bag_messages.make
    settings = Settings(depth_topic=("depth",), segment=True, scale=footage.scale, upright_frame=WORLD)
    stamps = [SECOND + frame * SECOND // _RATE for frame in range(len(footage.depth))]
    messages = [
        (link_message(make, pose, stamp), footage.image(make, frame, stamp), stamp / SECOND)
        for frame, (pose, stamp) in enumerate(zip(poses, stamps, strict=True))
    ]

    def play() -> Iterator[None]:
        while True:
            player = Player(settings, recognizer, listener)
            player.show("camera_info", footage.camera_info(make), 0)
            for link, image, time in messages:
                player.locator.add_transforms(link, static=False)
                player.show("depth", image, time)
                yield

    frames = play()
    return Job(lambda _: next(frames), len(messages) - 1)
