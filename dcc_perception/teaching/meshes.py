"""Scans of a mesh, as a depth camera would take them from around it."""

from pathlib import Path
from typing import Any

import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.inputs.cloud_files import MAX_BYTES, read_coloured_cloud
from dcc_perception.inputs.cloud_header import read_header
from dcc_perception.inputs.ply import read_triangles
from dcc_perception.recognition.prior.examples import encode_example
from dcc_perception.vectors import UP, standing

MESH_ENDINGS = (".obj", ".stl", ".off", ".glb", ".gltf")
_Y_UP = (".glb", ".gltf")  # by their specification
# Each view's azimuth and elevation, in degrees.
_VIEWS = ((20, 25), (80, 55), (140, 30), (200, 50), (260, 25), (320, 60))
_SURFACE_POINTS, _PIXELS = 150_000, 72  # the second, across the object
_DISTANCE_IN_SIZES, _MIN_DISTANCE = 2.0, 0.6
_NOISE = 0.001  # metres


def is_mesh(path: Path) -> bool:
    if path.suffix.lower() != ".ply":
        return path.suffix.lower() in MESH_ENDINGS
    lines = read_header(path, "end_header").lines
    return any(words[:2] == ["element", "face"] and words[2:] != ["0"] for words in lines)


def mesh_up(path: Path) -> Floats:
    """Where the user does not say."""
    return np.array([0.0, 1.0, 0.0]) if path.suffix.lower() in _Y_UP else UP


def scan_mesh(path: Path, up: Floats, scale: float) -> list[bytes]:
    """Examples: the whole surface, and then each view."""
    points, colours = _surface(path)
    points = standing((points - points.mean(axis=0)) * scale, up)
    size, rng = float(np.linalg.norm(np.ptp(points, axis=0))), np.random.default_rng(0)
    scans = [encode_example(points, UP, None, colours)]
    for azimuth, elevation in np.radians(_VIEWS):
        sight = np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)
        rows = _visible(points, sight, size / _PIXELS)
        seen = points[rows] + sight * rng.normal(0, _NOISE, (len(rows), 1))
        viewpoint = sight * max(_DISTANCE_IN_SIZES * size, _MIN_DISTANCE)
        scans.append(encode_example(seen, UP, viewpoint, None if colours is None else colours[rows]))
    return scans


def _surface(path: Path) -> tuple[Floats, Any]:
    import trimesh

    if path.stat().st_size > MAX_BYTES:
        raise DccError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        mesh: Any
        if path.suffix.lower() == ".ply":
            vertices, colours = read_coloured_cloud(path)
            mesh = trimesh.Trimesh(vertices, read_triangles(path), vertex_colors=colours)
        else:
            mesh = trimesh.load(path, force="mesh")
        if not mesh.area > 0:
            raise ValueError("it has no surface")
        points, faces = trimesh.sample.sample_surface(mesh, _SURFACE_POINTS, seed=0)
    except Exception as error:  # The parsers raise many types on damaged files.
        raise DccError(f"{path}: not a whole mesh ({' '.join(str(error).split())[:120]})") from error
    visual = mesh.visual.to_color() if mesh.visual.kind == "texture" else mesh.visual
    if (
        not visual.defined
        or len(visual.vertex_colors) != len(mesh.vertices)
        or visual.vertex_colors.ndim != 2
    ):
        return np.asarray(points), None
    return np.asarray(points), np.asarray(visual.vertex_colors)[mesh.faces[faces, 0], :3]


def _visible(points: Floats, sight: Floats, pixel: float) -> Ints:
    """The nearest point in each pixel of a far camera that lies along `sight`."""
    local = standing(points, sight)
    nearest_first = np.argsort(-local[:, 2])
    column, row = np.floor(local[nearest_first, :2] / pixel).T
    return nearest_first[np.unique(column * 4 * _PIXELS + row, return_index=True)[1]]
