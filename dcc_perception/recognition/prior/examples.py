"""Scans of a class, stored beside its prior as thinned points, so that they outlive a model."""

from dataclasses import dataclass, field
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import MIN_POINTS, as_points, as_vector, valid_rows

FORMAT = 1
KEPT_POINTS = 1024
MAX_BYTES = 200_000


@dataclass(frozen=True)
class Example:
    digest: bytes  # of the stored bytes: equal examples have equal digests
    points: Floats = field(compare=False)  # metres from their mean
    up: Floats | None = field(compare=False)
    viewpoint: Floats | None = field(compare=False)
    colours: NDArray[np.uint8] | None = field(compare=False)  # [points, 3], red first
    file: str = field(default="", compare=False)


def encode_example(
    points: Floats, up: Floats | None, viewpoint: Floats | None, colours: NDArray[np.uint8] | None = None
) -> bytes:
    """An .npz file. The points are drawn at random, which keeps the density that the camera gave them."""
    valid = np.flatnonzero(valid_rows(points))
    rows = np.sort(np.random.default_rng(0).permutation(valid)[:KEPT_POINTS])
    centre = points[rows].mean(axis=0, dtype=float)
    arrays = {
        "format": FORMAT,
        "points": (points[rows] - centre).astype(np.float32),
        "up": up,
        "viewpoint": None if viewpoint is None else viewpoint - centre,
        "colours": None if colours is None else colours[rows],
    }
    content = BytesIO()
    np.savez(content, **{name: value for name, value in arrays.items() if value is not None})
    return content.getvalue()


def decode_example(content: bytes, file: str = "") -> Example:
    try:
        if sum(member.file_size for member in ZipFile(BytesIO(content)).infolist()) > MAX_BYTES:
            raise DccError(f"over {MAX_BYTES:,} bytes")
        arrays = dict(np.load(BytesIO(content)))
        version, points, colours = int(arrays["format"]), as_points(arrays["points"]), arrays.get("colours")
        up, viewpoint = (as_vector(arrays.get(name), name) for name in ("up", "viewpoint"))
    except Exception as error:  # A damaged archive fails in a dozen ways.
        raise DccError(f"{file} is not an example that `dcc teach` wrote; teach that scan again") from error
    if version != FORMAT:
        raise DccError(f"{file} has format {version}, which needs a newer release")
    fitting = colours is None or (colours.shape == points.shape and colours.dtype == np.uint8)
    if len(points) < MIN_POINTS or not np.isfinite(points).all() or not fitting:
        raise DccError(f"{file} is damaged; teach that scan again")
    return Example(blake2b(content, digest_size=16).digest(), points, up, viewpoint, colours, file)


def read_example(path: Path) -> Example:
    if not path.is_file():
        raise DccError(f"there is no file {path}; examples are found from the prior's folder, so move both")
    try:
        with path.open("rb") as file:
            return decode_example(file.read(2 * MAX_BYTES), str(path))
    except OSError as error:
        raise DccError(f"{path}: {error.strerror}") from error
