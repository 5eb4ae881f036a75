"""What a picture says of gravity: the surface that things rest on. The camera is at the origin."""

from typing import NamedTuple

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.segmentation.planes import Patch, feet_on, largest_planes, merit, sample, standing_out
from dcc_perception.segmentation.range_image import RangeImage

AGREES = np.cos(np.radians(6))
# A smaller plane may be a carton's side. Shares are of the picture's samples; the span is in metres.
_LARGE_SHARE, _WIDE_SHARE, _WIDE = 0.2, 0.05, 0.6
_WALL = np.sin(np.radians(25))  # the cosine between a wall's normal and up, at most
_FACING_THE_CAMERA = np.cos(np.radians(25))
_LEVEL, _SOME = np.cos(np.radians(12)), 0.03
_FAVOUR = 3.0  # in merit, of the plane that agrees with a guess or with the last frame


class Surfaces(NamedTuple):
    planes: list[Patch]  # the large ones
    things: Floats  # [3, count], that may rest on them
    normals: Floats  # [3, samples]

    @classmethod
    def of(cls, image: RangeImage, things: Floats | None = None) -> "Surfaces":
        """`things` are the objects' points, where those are known and are left out of the picture."""
        _, points, normals = sample(image)
        planes = largest_planes(points, normals)
        large = [p for p in planes if p.members.mean() > (_WIDE_SHARE if p.span > _WIDE else _LARGE_SHARE)]
        if things is None:
            return cls(large, points[:, standing_out(points, planes)], normals)
        return cls([plane for plane in large if feet_on(plane, things)], things, normals)

    def agree_with(self, up: Floats) -> bool:
        return any(plane.axes[2] @ up > AGREES for plane in self.planes)

    def up(self, favoured: Floats | None = None) -> Floats | None:
        """The normal of the plane that carries most."""

        def favour(plane: Patch) -> float:
            is_favoured = favoured is not None and plane.axes[2] @ favoured > AGREES
            return merit(plane, self.things) * (_FAVOUR if is_favoured else 1)

        return max(self.planes, key=favour).axes[2].astype(float) if self.planes else None

    def instead_of(self, up: Floats, *, is_guess: bool) -> Floats | None:
        """The picture's up, if the given one is plainly wrong.

        A level camera before a shelf sees much the same as one above a table. So a plane that would be a
        wall counts only if nothing in view is level, and then never head-on against a measured gravity.
        """
        own = self.up(up)
        if own is None or own @ up > AGREES or (not is_guess and self.agree_with(up)):
            return None
        if abs(own @ up) > _WALL:
            return own
        is_head_on = -own[2] > _FACING_THE_CAMERA
        if is_guess and not is_head_on:
            return own
        carries = any(feet_on(plane, self.things) > _SOME * self.things.shape[1] for plane in self.planes)
        is_likely = is_guess or (carries and not is_head_on)
        return own if is_likely and np.mean(up @ self.normals > _LEVEL) < _SOME else None
