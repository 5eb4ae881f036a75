"""What goes into perception, free of the messages that carried it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple, Protocol

import numpy as np

from dcc_perception.arrays import Colours, Floats, Ints
from dcc_perception.camera import CameraPose, DepthImage
from dcc_perception.geometry.points import valid_rows
from dcc_perception.segment import Segment

BACKGROUND = -1


class Fields(Protocol):
    """A cloud's other fields."""

    def has(self, name: str) -> bool: ...

    def ids(self, name: str, rows: Ints | slice) -> Ints: ...


class Detections(NamedTuple):
    """What a detector found in a picture of about the same moment."""

    topic: str
    boxes: Floats  # left, top, right and bottom, `[4, detections]`
    ids: Sequence[str]
    labels: Sequence[dict[str, float]]


@dataclass(frozen=True, eq=False)
class Frame:
    """What one camera saw at one moment. A row is a point of the cloud, or a pixel of the flattened image."""

    topic: str
    stamp: int  # nanoseconds
    frame_id: str
    pose: CameraPose
    geometry: DepthImage | Floats  # a cloud is [N, 3] or, if organised, [height, width, 3]; metres
    ids: Ints | None = None  # one a row
    id_name: str = ""  # the field that they came from, or `mask`
    read_colour: Callable[[], Colours | None] = lambda: None
    fields: Fields | None = None
    needs_segmenting: bool = False
    time: float = 0.0  # seconds on the camera's clock, which runs even if the stamp never changes
    detections: Detections | None = None
    # Where each object comes as a cloud of its own: those before this one, and those of the frame before.
    earlier: Sequence[Segment] = ()
    previous: Sequence[Segment] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.geometry.shape if isinstance(self.geometry, DepthImage) else self.geometry.shape[:-1]

    @property
    def is_one_object(self) -> bool:
        """Whether it came cut out already, and so shows no background."""
        return self.ids is None and not self.needs_segmenting

    @cached_property
    def colour(self) -> Colours | None:
        """`[*shape, 3]`. It is decoded when first asked for."""
        return self.read_colour()

    def colours_of(self, segment: Segment) -> Colours | None:
        return None if self.colour is None else self.colour.reshape(-1, 3)[segment.rows]

    def owners(self, segments: Sequence[Segment]) -> Ints:
        """Each row's place among the segments, or BACKGROUND."""
        owners = np.full(self.size, BACKGROUND, np.int16)
        for number, segment in enumerate(segments):
            owners[segment.rows] = number
        return owners

    @property
    def size(self) -> int:
        return prod(self.shape)

    def spread(self, count: int) -> Ints:
        """About that many rows from all over it, ascending. They are a grid if it is one."""
        step = max(1, round((self.size / count) ** (1 / len(self.shape))))
        if len(self.shape) == 1:
            return np.arange(0, self.size, step)
        return np.arange(0, self.shape[0], step)[:, None] * self.shape[1] + np.arange(0, self.shape[1], step)

    def with_reading(self, rows: Ints) -> Ints:
        if isinstance(self.geometry, DepthImage):
            return self.geometry.with_reading(rows)
        return rows[valid_rows(self.points(rows))]

    def points(self, rows: Ints) -> Floats:
        if isinstance(self.geometry, DepthImage):
            return self.geometry.points(rows)
        return self.geometry.reshape(-1, 3).take(rows, axis=0)
