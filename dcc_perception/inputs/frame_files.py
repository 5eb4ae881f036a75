"""Reads a loose frame: a depth image with its intrinsics, and perhaps colour and a mask."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import PIL.Image
import yaml
from numpy.typing import NDArray

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import MAX_POINTS
from dcc_perception.inputs.cloud_files import MAX_BYTES

FRAME_ENDINGS = (".png", ".tif", ".tiff", ".pgm", ".npz")
# What data sets and demos call each of `Perception.step`'s arguments, in lower case.
_NAMES = {
    "depth": ("depth", "depth_image", "depth_map"),
    "intrinsics": ("k", "intrinsics", "intrinsic_matrix", "camera_matrix", "cam_k"),
    "depth_scale": ("depth_scale",),
    "colour": ("colour", "color", "rgb", "colours", "colors", "image"),
    "mask": ("mask", "instance_mask", "seg", "segmap", "segmentation", "label", "labels"),
}
_FOUR = (("fx",), ("fy",), ("cx", "ppx"), ("cy", "ppy"))
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_MAX_TEXT = 100_000
_Read = TypeVar("_Read")


def read_frame(path: Path, intrinsics: str | None, colour: Path | None, mask: Path | None) -> dict[str, Any]:
    """`Perception.step`'s arguments. Those that are given replace an `.npz` file's own."""
    frame = (
        _reading(path, _read_npz) if path.suffix.lower() == ".npz" else {"depth": _reading(path, _read_image)}
    )
    if intrinsics:
        frame["intrinsics"] = _intrinsics(intrinsics)
    if "intrinsics" not in frame:
        raise DccError(f"{path}: a depth image needs --intrinsics, as fx,fy,cx,cy or a file that holds K")
    if colour:
        frame["colour"] = _reading(colour, lambda own: _read_image(own, "RGB"))
    if mask:
        frame["mask"] = _reading(mask, _read_mask)
    return frame


def _reading(path: Path, read: Callable[[Path], _Read]) -> _Read:
    try:
        return read(path)
    except DccError:
        raise
    except Exception as error:  # Each library has its own types for a damaged file.
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())[:120]
        raise DccError(f"{path}: cannot be read ({reason})") from error


def _read_npz(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as file:
        if sum(each.file_size for each in file.zip.infolist()) > MAX_BYTES:
            raise DccError(f"{path}: unpacks to more than the limit of {MAX_BYTES:,} bytes")
        keys = {key.lower(): key for key in file.files}
        frame = {role: file[key] for role, names in _NAMES.items() if (key := _first(keys, names))}
    if "depth" not in frame:
        raise DccError(f"{path}: has no `depth`, only {', '.join(keys.values()) or 'nothing'}")
    if "depth_scale" in frame:
        # Some store the units in a metre.
        scale = float(frame["depth_scale"].item())
        frame["depth_scale"] = 1 / scale if scale > 1 else scale
    return frame


def _read_image(path: Path, mode: str | None = None) -> NDArray[Any]:
    if path.suffix.lower() == ".npy":
        return np.load(path, mmap_mode="r", allow_pickle=False)
    with PIL.Image.open(path, formats=("PNG", "JPEG", "TIFF", "PPM", "BMP", "WEBP")) as image:
        if image.width * image.height > MAX_POINTS:
            raise DccError(f"{path}: more than the limit of {MAX_POINTS:,} pixels")
        return np.asarray(image.convert(mode) if mode else image)


def _read_mask(path: Path) -> NDArray[Any]:
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise DccError(f"{path}: JPEG blurs a mask's ids; save it as a PNG")
    mask = _read_image(path)
    if mask.ndim < 3 or mask.dtype != np.uint8:
        return mask
    if mask.shape[2] < 3 or (mask[..., :1] == mask[..., :3]).all():
        return mask[..., 0]
    # A colour for each object, on black.
    colours = mask[..., :3].astype(np.int32) @ (1 << 16, 1 << 8, 1)
    return np.searchsorted(np.union1d(colours, 0), colours)


def _intrinsics(given: str) -> Floats:
    if Path(given).is_file() or not re.fullmatch(r"[-+\d\s.,;eE\[\]()]+", given):
        return _reading(Path(given), _read_intrinsics)
    return np.array(_NUMBER.findall(given), float)


def _read_intrinsics(path: Path) -> Floats:
    """A bare matrix, a CameraInfo or a calibration as YAML or JSON, or fx, fy, cx and cy by name."""
    if path.suffix.lower() == ".npy":
        return _read_image(path)
    if path.stat().st_size > _MAX_TEXT:
        raise DccError(f"{path}: too large to be one camera's intrinsics")
    text = yaml.reader.Reader(path.read_bytes()).prefix(_MAX_TEXT).strip("\0\ufeff")
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        return _from_text(text)
    document = next(yaml.safe_load_all(text.expandtabs()), None)
    if not isinstance(document, dict):
        raise DccError(f"{path}: has no `K`, `camera_matrix`, or `fx`, `fy`, `cx` and `cy`")
    entries = {str(key).lower(): own for key, own in document.items()}
    matrix = _first(entries, _NAMES["intrinsics"]) or [_first(entries, names) for names in _FOUR]
    values = np.array(matrix["data"] if isinstance(matrix, dict) else matrix, float).ravel()
    # Open3D writes the matrix by columns.
    return values.reshape(3, 3).T if len(values) == 9 and not values[2] else values


def _from_text(text: str) -> Floats:
    if re.search(r"\d,\d+[;\t ]", text) and "." not in text:
        text = text.replace(",", ".")
    named = dict(re.findall(rf"\b([a-z]+)\s*[=:]?[ \t]*({_NUMBER.pattern})", text.lower()))
    rows = [re.findall(r"[\w.+-]+", line) for line in text.lower().splitlines() if re.search(r"\w", line)]
    for names, values in pairwise(rows):
        if {"fx", "fy"} <= {*names} and len(names) == len(values):
            named = dict(zip(names, values, strict=True))
    if all(four := [_first(named, names) for names in _FOUR]):
        return np.array(four, float)
    lines = (line for line in text.splitlines() if not re.search(r"^\s*#|[a-df-zA-DF-Z]{2}", line))
    return np.array(_NUMBER.findall("\n".join(lines)), float)


def _first(entries: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((entries[name] for name in names if name in entries), None)
