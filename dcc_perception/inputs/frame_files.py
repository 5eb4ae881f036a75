"""Reads a loose frame: a depth image with its intrinsics, and perhaps colour and a mask."""

from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from dcc_perception.errors import DccError
from dcc_perception.files import MAX_BYTES, reading
from dcc_perception.geometry.points import MAX_POINTS
from dcc_perception.inputs.intrinsics import MATRIX_NAMES, first_of, read_intrinsics

FRAME_ENDINGS = (".png", ".tif", ".tiff", ".pgm", ".npz")
# What data sets and demos call each of `Perception.step`'s arguments, in lower case.
_NAMES = {
    "depth": ("depth", "depth_image", "depth_map"),
    "intrinsics": MATRIX_NAMES,
    "depth_scale": ("depth_scale",),
    "colour": ("colour", "color", "rgb", "colours", "colors", "image"),
    "mask": ("mask", "instance_mask", "seg", "segmap", "segmentation", "label", "labels"),
}


def read_frame(path: Path, intrinsics: str | None, colour: Path | None, mask: Path | None) -> dict[str, Any]:
    """`Perception.step`'s arguments. Those that are given replace an `.npz` file's own."""
    frame = _read_npz(path) if path.suffix.lower() == ".npz" else {"depth": _read_image(path)}
    if intrinsics:
        frame["intrinsics"] = read_intrinsics(intrinsics)
    if "intrinsics" not in frame:
        raise DccError(f"{path}: a depth image needs --intrinsics, as fx,fy,cx,cy or a file that holds K")
    if colour:
        frame["colour"] = _read_image(colour, "RGB")
    if mask:
        frame["mask"] = _read_mask(mask)
    return frame


def _read_npz(path: Path) -> dict[str, Any]:
    with reading(path), np.load(path, allow_pickle=False) as file:
        if sum(each.file_size for each in file.zip.infolist()) > MAX_BYTES:
            raise DccError(f"{path}: unpacks to more than the limit of {MAX_BYTES:,} bytes")
        keys = {key.lower(): key for key in file.files}
        frame = {role: file[key] for role, names in _NAMES.items() if (key := first_of(keys, names))}
        if "depth_scale" in frame:
            # Some store the units in a metre.
            scale = float(frame["depth_scale"].item())
            frame["depth_scale"] = 1 / scale if scale > 1 else scale
    if "depth" not in frame:
        raise DccError(f"{path}: has no `depth`, only {', '.join(keys.values()) or 'nothing'}")
    return frame


def _read_image(path: Path, mode: str | None = None) -> NDArray[Any]:
    with reading(path):
        if path.suffix.lower() == ".npy":
            return np.load(path, mmap_mode="r", allow_pickle=False)
        with PIL.Image.open(path, formats=("PNG", "JPEG", "TIFF", "PPM", "BMP", "WEBP")) as image:
            if image.width * image.height > MAX_POINTS:
                raise DccError(f"{path}: more than the limit of {MAX_POINTS:,} pixels")
            if mode and image.mode.startswith("I"):  # Pillow would clip these 16 bits to 8.
                return (np.asarray(image) >> 8).astype(np.uint8)
            return np.asarray(image.convert(mode) if mode else image)


def _read_mask(path: Path) -> NDArray[Any]:
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise DccError(f"{path}: JPEG blurs a mask's ids; save it as a PNG")
    mask = _read_image(path)
    if mask.ndim < 3 or mask.dtype != np.uint8:
        return mask
    if mask.shape[2] in (2, 4) and np.ptp(mask[..., -1]) and (mask[..., :-1] == mask[0, 0, :-1]).all():
        return mask[..., -1] > 127  # Only its transparency shows the object.
    if mask.shape[2] < 3 or (mask[..., :1] == mask[..., :3]).all():
        return mask[..., 0]
    # A colour for each object, on black.
    colours = mask[..., :3].astype(np.int32) @ (1 << 16, 1 << 8, 1)
    return np.searchsorted(np.union1d(colours, 0), colours)
