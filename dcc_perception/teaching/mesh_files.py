"""Reads a mesh, with what its file says of its unit and of which way is up."""

import json
import re
import struct
from collections import Counter
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.files import reading
from dcc_perception.geometry.vectors import UP
from dcc_perception.inputs.cloud_files import read_coloured_cloud
from dcc_perception.inputs.cloud_header import read_header
from dcc_perception.inputs.ply import read_triangles

MESH_ENDINGS = (".obj", ".stl", ".off", ".glb", ".gltf", ".dae", ".ply")
# A scene can place one piece any number of times, so its file's size says nothing of these.
MAX_FACES, MAX_PIECES = 5_000_000, 10_000
_AXES = dict(zip(("X_UP", "Y_UP", "Z_UP"), np.eye(3), strict=True))
_GLB_HEADER = struct.Struct("<12xI4x")  # the length of the JSON that follows
_OFF_FACES = re.compile(rb"OFF\s*\d+\s+(\d+)")
_TRIANGLE_LIST = 4  # among glTF's modes; a strip or a fan has a face for each index


class Mesh(NamedTuple):
    vertices: Floats
    faces: Ints
    colours: NDArray[np.uint8] | None  # one a vertex
    up: Floats  # z, where the format does not say
    metres: float  # in its unit; 1, where the format does not say


def is_mesh(path: Path) -> bool:
    if path.suffix.lower() != ".ply":
        return path.suffix.lower() in MESH_ENDINGS
    lines = read_header(path, "end_header").lines
    return any(words[:2] == ["element", "face"] and words[2:] != ["0"] for words in lines)


def read_mesh(path: Path) -> Mesh:
    with reading(path, "not a whole mesh"):
        return _read(path)


def _read(path: Path) -> Mesh:
    import trimesh

    ending, up, metres = path.suffix.lower(), UP, 1.0
    if ending in (".glb", ".gltf"):
        _check_scene(path, *_gltf_size(path))
        up = _AXES["Y_UP"]
    elif ending == ".dae":
        import collada

        document = collada.Collada(str(path), ignore=[collada.DaeError])
        _check_scene(path, *_collada_size(document))
        up, metres = _AXES[document.assetInfo.upaxis], document.assetInfo.unitmeter or 1.0
    mesh: Any
    if ending == ".ply":
        vertices, colours = read_coloured_cloud(path)
        mesh = trimesh.Trimesh(vertices, read_triangles(path), vertex_colors=colours)
    elif ending == ".obj":
        # trimesh would skip a vertex after a byte order mark, an indent or a tab, and shift the others.
        lines = trimesh.util.decode_text(path.read_bytes()).lstrip("\ufeff").splitlines()
        text = StringIO("\n".join(line.strip().replace("\t", " ") for line in lines))
        mesh = trimesh.load(text, "obj", trimesh.resolvers.FilePathResolver(str(path)), force="mesh")
    else:
        mesh = trimesh.load(path, force="mesh")
    if ending == ".off" and len(mesh.faces) < _stated_faces(path):
        raise ValueError("it has fewer faces than its header says")
    if not 0 < mesh.area * metres < np.inf:
        raise ValueError("it has no surface")
    visual = mesh.visual.to_color() if mesh.visual.kind == "texture" else mesh.visual
    painted = visual.defined and visual.vertex_colors.shape[:-1] == (len(mesh.vertices),)
    colours = np.asarray(visual.vertex_colors)[:, :3] if painted else None
    return Mesh(np.asarray(mesh.vertices), np.asarray(mesh.faces), colours, up, metres)


def _stated_faces(off: Path) -> int:
    """trimesh takes as many as there are."""
    counts = _OFF_FACES.search(re.sub(rb"#[^\r\n]*", b"", off.read_bytes()))
    return int(counts[1]) if counts else 0


def _check_scene(path: Path, faces: int, pieces: int) -> None:
    if faces > MAX_FACES or pieces > MAX_PIECES:
        raise DccError(
            f"{path}: {faces:,} faces in {pieces:,} pieces, and the limits are {MAX_FACES:,} and "
            f"{MAX_PIECES:,}; export the one object alone, or decimate it"
        )


def _gltf_size(path: Path) -> tuple[int, int]:
    """Its faces and pieces, from the header alone. A mesh that no node places is still loaded, once."""
    with path.open("rb") as file:
        length = _GLB_HEADER.unpack(file.read(_GLB_HEADER.size))[0] if path.suffix.lower() == ".glb" else -1
        header = json.loads(file.read(length))
    placed = Counter(node.get("mesh") for node in header.get("nodes", ()))
    faces = pieces = 0
    for number, mesh in enumerate(header.get("meshes", ())):
        times = placed[number] or 1
        for piece in mesh["primitives"]:
            indices = header["accessors"][piece.get("indices", piece["attributes"]["POSITION"])]["count"]
            faces += times * (
                indices // 3 if piece.get("mode", _TRIANGLE_LIST) == _TRIANGLE_LIST else indices
            )
            pieces += times
    return faces, pieces


def _collada_size(document: Any) -> tuple[int, int]:
    @cache
    def size(node: Any) -> tuple[int, int]:
        if hasattr(node, "geometry"):
            return sum(map(len, node.geometry.primitives)), 1
        return total(getattr(node, "children", ()))

    def total(nodes: Any) -> tuple[int, int]:
        sizes = [*map(size, nodes)]
        return sum(faces for faces, _ in sizes), sum(pieces for _, pieces in sizes)

    return total(document.scene.nodes)
