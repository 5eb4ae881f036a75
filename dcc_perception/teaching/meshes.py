"""Scans of a mesh, as a depth camera would take them from around it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import trimesh

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.vectors import UP, standing
from dcc_perception.recognition.prior.examples import encode_example
from dcc_perception.teaching.ground import ground_sheets, stands_on_a_slab
from dcc_perception.teaching.mesh_files import read_mesh
from dcc_perception.teaching.units import check_unit

# Each view's azimuth and elevation, in degrees.
_VIEWS = ((20, 25), (80, 55), (140, 30), (200, 50), (260, 25), (320, 60))
_SURFACE_POINTS, _PIXELS = 150_000, 72  # the second, across the object
_DISTANCE_IN_SIZES, _MIN_DISTANCE = 2.0, 0.6
_NOISE = 0.001  # metres


def scan_mesh(path: Path, up: Floats | None, scale: float | None, warn: Callable[[str], None]) -> list[bytes]:
    """Examples: the whole surface, and then each view. With no `up` or `scale`, the file's own count."""
    mesh = read_mesh(path)
    if up is None:
        warn(f"{path}: taking up to be {','.join(f'{n:g}' for n in mesh.up)}; see --up")
    up = mesh.up if up is None else up / np.linalg.norm(up)
    surface = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    faces, areas = mesh.faces, np.asarray(surface.area_faces)
    if (ground := ground_sheets(mesh.vertices, faces, areas, up)).any():
        warn(f"{path}: left out the flat ground or backdrop round the object")
    if stands_on_a_slab(mesh.vertices, faces[~ground], areas[~ground], up):
        warn(f"{path}: the wide, flat base is taught as part of the object; if it is ground, cut it away")
    points, drawn = trimesh.sample.sample_surface(surface, _SURFACE_POINTS, areas * ~ground, seed=0)[:2]
    if scale is None:
        check_unit(path, points, mesh.metres, warn)
    points = standing((points - points.mean(axis=0)) * (scale or mesh.metres), up)
    colours = None if mesh.colours is None else mesh.colours[faces[drawn, 0]]
    size, rng = float(np.linalg.norm(np.ptp(points, axis=0))), np.random.default_rng(0)
    scans = [encode_example(points, UP, None, colours)]
    for azimuth, elevation in np.radians(_VIEWS):
        sight = np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)
        rows = _visible(points, sight, size / _PIXELS)
        seen = points[rows] + sight * rng.normal(0, _NOISE, (len(rows), 1))
        viewpoint = sight * max(_DISTANCE_IN_SIZES * size, _MIN_DISTANCE)
        scans.append(encode_example(seen, UP, viewpoint, None if colours is None else colours[rows]))
    return scans


def _visible(points: Floats, sight: Floats, pixel: float) -> Ints:
    """The nearest point in each pixel of a far camera that lies along `sight`."""
    local = standing(points, sight)
    nearest_first = np.argsort(-local[:, 2])
    column, row = np.floor(local[nearest_first, :2] / pixel).T
    return nearest_first[np.unique(column * 4 * _PIXELS + row, return_index=True)[1]]
