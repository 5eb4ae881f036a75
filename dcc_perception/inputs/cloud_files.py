"""Reads PCD, PLY, NPY and XYZ text, and writes coloured PLY and PCD."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.files import new_file, reading
from dcc_perception.geometry.points import MAX_POINTS
from dcc_perception.inputs import pcd, ply
from dcc_perception.inputs.xyz import MAX_COLUMNS, NOT_POINTS, read_xyz

WRITABLE = (".ply", ".pcd")
_PRECISION = 1e-6  # metres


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
    return path.suffix.lower() == ".pcd" and pcd.is_organised(path)


def _read(path: Path, *, colour: bool) -> Floats:
    """Rows of x, y and z; with `colour`, red, green and blue follow if the file has them."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise DccError(f"{path}: not a cloud file; the known endings are {', '.join(_READERS)}")
    with reading(path, "damaged or cut short"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return reader(path, colour)


def _read_npy(path: Path, colour: bool) -> Floats:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.size > MAX_COLUMNS * MAX_POINTS:
        raise DccError(f"{path}: more than the limit of {MAX_POINTS:,} points")
    if {"x", "y", "z"} <= set(array.dtype.names or ()):
        array = np.stack([array[axis] for axis in "xyz"], axis=-1)
    array = array.squeeze() if array.ndim > 2 else array
    if array.ndim == 2 and array.shape[0] == 3 and array.shape[1] > MAX_COLUMNS:
        array = array.T
    if array.ndim == 2 and array.shape[1] > MAX_COLUMNS:
        raise DccError(
            f"{path}: {array.shape[1]} columns, where a cloud has a point on each row; {NOT_POINTS}"
        )
    if array.ndim == 3 and (array.dtype == np.uint8 or np.array_equal(array[..., 0], array[..., 1])):
        raise DccError(f"{path}: a picture, {array.dtype} {list(array.shape)}, and no cloud; {NOT_POINTS}")
    if array.ndim < 2 or not 3 <= array.shape[-1] <= MAX_COLUMNS or array.dtype.kind not in "fiu":
        raise DccError(f"{path}: expected [N, 3] numbers, not {array.dtype} {list(array.shape)}")
    width = 6 if colour and array.shape[-1] >= 6 else 3
    return np.array(array[..., :width], dtype=float).reshape(-1, width)


_READERS = {".pcd": pcd.read_pcd, ".ply": ply.read_ply, ".npy": _read_npy}
_READERS |= dict.fromkeys((".xyz", ".xyzn", ".xyzrgb", ".txt", ".csv", ".tsv", ".pts", ".asc"), read_xyz)
READABLE = tuple(_READERS)


def write_cloud(path: Path, points: Floats, colours: NDArray[np.uint8]) -> None:
    """To a new file, in single precision unless that would move the points, as in map coordinates."""
    single = points.astype(np.float32)
    exact = np.allclose(single, points, rtol=0, atol=_PRECISION, equal_nan=True)
    write = pcd.write_pcd if path.suffix.lower() == ".pcd" else ply.write_ply
    with new_file(path) as draft:
        write(draft, single if exact else points, colours)
