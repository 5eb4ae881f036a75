"""Decodes and encodes sensor_msgs/PointCloud2, for rclpy and rosbags alike, as one structured view."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import MAX_POINTS
from dcc_perception.inputs.message_types import Make, Message, PointCloud2

DATATYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8", 9: "i8", 10: "u8"}
EVERY_ROW = slice(None)
XYZ = [("x", "<f4"), ("y", "<f4"), ("z", "<f4")]
_INSTANCE_POINT = np.dtype([*XYZ, ("instance", "<u4")])


class Cloud:
    """A message's points in row order, invalid ones included. `is_dense` is never trusted."""

    def __init__(self, message: PointCloud2) -> None:
        self._message = message
        self._fields = {field.name.lower(): field for field in reversed(message.fields)}
        self.size = int(message.height) * int(message.width)
        if self.size > MAX_POINTS:
            raise DccError(f"the cloud has {self.size:,} points; the limit is {MAX_POINTS:,}")
        self.shape = (int(message.height), int(message.width)) if message.height > 1 else (self.size,)
        self._row_step = _row_step(message) if self.size else 0

    def has(self, name: str) -> bool:
        return name.lower() in self._fields

    def points(self) -> Floats:
        if not self.size:
            return np.empty((0, 3), np.float32)
        columns = [self._column(name) for name in "xyz"]
        points = np.empty((self.size, 3), np.result_type(np.float32, *columns).newbyteorder("="))
        with np.errstate(invalid="ignore"):
            for axis, column in enumerate(columns):
                points[:, axis].reshape(column.shape)[:] = column
        return points

    def ids(self, name: str, rows: Ints | slice = EVERY_ROW) -> Ints:
        """A field of whole numbers; -1 where a float field is not finite."""
        column = self._column(name).reshape(-1)[rows]
        if column.dtype.kind == "f":
            column = np.where(np.abs(column) < 2**53, column, -1)
            if (column != np.round(column)).any():
                raise DccError(f"field {name!r} holds fractions, not ids; choose another field")
        return column.astype(np.int64)

    def colours(self) -> NDArray[np.uint8] | None:
        """`[*shape, 3]` of red, green and blue, from a packed `rgb` or `rgba` field."""
        name = next(filter(self.has, ("rgb", "rgba")), None)
        if name is None or not self.size or (column := self._column(name)).itemsize != 4:
            return None
        bits = column.view(column.dtype.byteorder.replace("|", "=") + "u4").astype("<u4", order="C")
        return bits.view(np.uint8).reshape(*self.shape, 4)[..., 2::-1]

    def _column(self, name: str) -> NDArray[Any]:
        message, field = self._message, self._fields.get(name.lower())
        if field is None:
            present = ", ".join(repr(field.name[:40]) for field in message.fields[:20]) or "none"
            raise DccError(f"the cloud has no field {name!r}; its fields are {present}")
        if field.datatype not in DATATYPES:
            raise DccError(f"field {name!r} has datatype {field.datatype}, which is not a number")
        dtype = np.dtype(DATATYPES[field.datatype]).newbyteorder(">" if message.is_bigendian else "<")
        if field.offset + dtype.itemsize > message.point_step:
            end = field.offset + dtype.itemsize
            raise DccError(f"field {name!r} ends at byte {end}, past point_step {message.point_step}")
        shape, strides = (message.height, message.width), (self._row_step, message.point_step)
        return np.ndarray(shape, dtype, message.data, field.offset * bool(self.size), strides)


def _row_step(message: PointCloud2) -> int:
    """The distance between rows. Drivers often get `row_step` wrong, so the data's size decides."""
    height = int(message.height)
    stated = int(message.row_step)
    actual = len(message.data)
    packed = int(message.width) * int(message.point_step)
    if stated >= packed and stated * (height - 1) + packed <= actual <= stated * height:
        return stated
    if actual == packed * height or (stated in (0, packed) and 0 <= actual - packed * height < packed):
        return packed
    raise DccError(
        f"the cloud's data has {actual} bytes, but {message.width} x {height} points "
        f"of {message.point_step} bytes need {packed * height} (row_step is {stated})"
    )


def point_cloud(make: Make, header: Message, rows: NDArray[np.void]) -> Message:
    codes = {np.dtype(name): code for code, name in DATATYPES.items()}
    fields = [
        make("sensor_msgs/PointField", name=name, offset=place[1], datatype=codes[place[0]], count=1)
        for name, place in (rows.dtype.fields or {}).items()
    ]
    return make(
        "sensor_msgs/PointCloud2",
        header=header,
        height=1,
        width=len(rows),
        fields=fields,
        point_step=rows.itemsize,
        row_step=rows.nbytes,
        data=rows.view(np.uint8),
        is_dense=True,
    )


def instance_cloud(make: Make, header: Message, points: Floats, ids: Ints) -> Message:
    """What a segmenter publishes on `objects`."""
    rows = np.empty(len(points), _INSTANCE_POINT)
    rows["x"], rows["y"], rows["z"], rows["instance"] = *points.T, ids
    return point_cloud(make, header, rows)
