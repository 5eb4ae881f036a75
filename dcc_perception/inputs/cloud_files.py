"""Reads PCD, PLY, NPY and XYZ text, and writes coloured PLY and PCD."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.inputs.xyz import read_xyz
from dcc_perception.recognition.preprocessing.points import MAX_POINTS

MAX_BYTES = 2_000_000_000
WRITABLE = (".ply", ".pcd")
_HEADER_BYTES = 65_536


def read_cloud(path: Path) -> Floats:
    """The file's points, `[N, 3]`, in its own order, invalid ones included."""
    return _read(path, colour=False)


def read_coloured_cloud(path: Path) -> tuple[Floats, NDArray[np.uint8] | None]:
    """Its points, and their colours if it has any."""
    points, colours = np.hsplit(_read(path, colour=True), [3])
    colours = np.nan_to_num(colours)
    # Three columns after x, y and z may be normals too.
    if not colours.size or colours.min() < 0 or colours.max() > 65535:
        return points, None
    full = next(top for top in (1, 255, 65535) if colours.max() <= top)
    return points, (colours * (255 / full)).round().astype(np.uint8)


def is_organised(path: Path) -> bool:
    """Whether a file that has been read is a PCD with an image's rows."""
    return path.suffix.lower() == ".pcd" and _header(path, "data").get("height", ["1"]) != ["1"]


def _read(path: Path, *, colour: bool) -> Floats:
    """Rows of x, y and z; with `colour`, red, green and blue follow if the file has them."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise DccError(f"{path}: not a cloud file; the known endings are {', '.join(_READERS)}")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise DccError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return reader(path, colour)
    except DccError:
        raise
    except OSError as error:
        raise DccError(f"{path}: {error.strerror}") from error
    except Exception as error:  # The parsers raise many types on damaged files.
        reason = " ".join(str(error).split())[:120]
        raise DccError(f"{path}: damaged or cut short ({reason})") from error


def _header(path: Path, last: str) -> dict[str, list[str]]:
    """The words of each header line, under its first; `lines` holds one entry a line."""
    entries: dict[str, list[str]] = {"lines": []}
    with path.open("rb") as file:
        for line in file.read(_HEADER_BYTES).decode("utf-8-sig", "replace").lower().split("\n"):
            entries["lines"].append(line)
            key, *words = line.replace("element vertex", "points").split() or [""]
            entries[key] = words
            if key == last and "points" in entries:
                if int(entries["points"][0]) > MAX_POINTS:
                    raise DccError(f"{path}: {entries['points'][0]} points; the limit is {MAX_POINTS:,}")
                return entries
    raise DccError(f"{path}: not a {path.suffix[1:].upper()} file: its header gives no point count")


def _whole(path: Path, points: Floats, promised: int) -> Floats:
    if len(points) != promised:
        raise DccError(f"{path}: damaged or cut short: {len(points):,} of {promised:,} points")
    return points


def _read_pcd(path: Path, colour: bool) -> Floats:
    from pypcd4 import PointCloud

    header = _header(path, "data")
    promised = int(header["points"][0])
    fields = header.get("fields", [])
    if not {"x", "y", "z"} <= set(fields):
        raise DccError(f"{path}: needs the fields x, y and z, but has {', '.join(fields)}")
    if not promised:
        return np.empty((0, 3))
    packed = [name for name in ("rgb", "rgba") if colour and name in fields][:1]
    if header["data"] == ["ascii"]:
        starts = np.cumsum([0, *map(int, header.get("count", "1" * len(fields)))])
        columns = [starts[fields.index(axis)] for axis in [*"xyz", *packed]]
        rows = np.loadtxt(path, skiprows=len(header["lines"]), usecols=columns, ndmin=2, encoding="latin-1")
        if packed:
            # Tools print a packed colour either as a whole number, or as the float with its bits.
            whole = (rows[:, 3] == rows[:, 3].round()).all() and (rows[:, 3] >= 0).all()
            colours = rows[:, 3].astype("<u4" if whole else "<f4")
            return _whole(path, _with_colours(rows[:, :3], colours), promised)
        return _whole(path, rows, promised)
    data = np.atleast_1d(PointCloud.from_path(path).pc_data)
    names = {name.lower(): name for name in data.dtype.names or ()}
    points = np.stack([data[names[axis]] for axis in "xyz"], axis=1)
    return _whole(path, _with_colours(points, data[names[packed[0]]]) if packed else points, promised)


def _with_colours(points: Floats, packed: NDArray[Any]) -> Floats:
    return np.c_[points, np.ascontiguousarray(packed).view(np.uint8).reshape(len(points), -1)[:, 2::-1]]


def _read_ply(path: Path, colour: bool) -> Floats:
    from trimesh.exchange.ply import load_ply

    promised = int(_header(path, "end_header")["points"][0])
    if not promised:
        return np.empty((0, 3))
    with path.open("rb") as file:
        mesh = load_ply(file, fix_texture=False, skip_materials=True)
    points = np.asarray(mesh["vertices"], dtype=float)
    colours = mesh.get("vertex_colors") if colour else None
    return _whole(path, points if colours is None else np.c_[points, colours[:, :3]], promised)


def _read_npy(path: Path, colour: bool) -> Floats:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.size > 16 * MAX_POINTS:
        raise DccError(f"{path}: more than the limit of {MAX_POINTS:,} points")
    if {"x", "y", "z"} <= set(array.dtype.names or ()):
        array = np.stack([array[axis] for axis in "xyz"], axis=-1)
    array = array.squeeze() if array.ndim > 2 else array
    if array.ndim == 2 and array.shape[0] == 3 and array.shape[1] > 16:
        array = array.T
    if array.ndim < 2 or not 3 <= array.shape[-1] <= 16 or array.dtype.kind not in "fiu":
        raise DccError(f"{path}: expected [N, 3] numbers, not {array.dtype} {list(array.shape)}")
    width = 6 if colour and array.shape[-1] >= 6 else 3
    return np.array(array[..., :width], dtype=float).reshape(-1, width)


_READERS = {".pcd": _read_pcd, ".ply": _read_ply, ".npy": _read_npy}
_READERS |= dict.fromkeys((".xyz", ".xyzn", ".xyzrgb", ".txt", ".csv", ".tsv", ".pts", ".asc"), read_xyz)
READABLE = tuple(_READERS)


def write_cloud(path: Path, points: Floats, colours: NDArray[np.uint8]) -> None:
    if path.suffix.lower() == ".pcd":
        from pypcd4 import PointCloud

        rows = np.column_stack([points.astype(np.float32), PointCloud.encode_rgb(colours)])
        PointCloud.from_xyzrgb_points(rows).save(path)
    else:
        import trimesh

        trimesh.PointCloud(points, colours).export(path, file_type="ply")
