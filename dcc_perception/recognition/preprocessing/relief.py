"""Finds what stands a little out of a large, flat surface, as a drawer's handle does.

Evenly spread samples lie centimetres apart on furniture, and would pass such a part by.
"""

import fpsample
import numpy as np

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.points import squared_distances, subsample

MOST_SAMPLES = 96
_RAISED = 64  # of those; the rest lie on the surface behind them, and keep its points from joining the part
_PATCH, _FEWEST_PATCHES, _MOST_PATCHES = 0.1, 3, 64  # metres from one patch to the next
_LOWEST, _HIGHEST = 0.006, 0.09  # metres, out of the surface
_ROUGHEST, _ROUGHNESSES = 0.009, 2.5
_REFITS = (0.02, 0.008)  # metres off its last plane at which a point counts for half
_REACH = 2.2  # in patches: a plane so near explains a point, as the other face of a corner does
_MOST_POINTS, _FITTED = 12_000, 4000


def relief_rows(
    points: Floats, centre: Floats, spread: Floats, spacing: float, viewpoint: Floats | None
) -> Ints:
    """Rows of `points`. `spread` are farthest-point samples about `centre`, `spacing` apart.

    With no `viewpoint`, a recess cannot be told from a bump.
    """
    rows = subsample(np.arange(len(points)), _MOST_POINTS)
    offsets = (points[rows] - centre).clip(-1e3, 1e3).astype(np.float32)
    patches = int(np.clip(len(spread) * (spacing / _PATCH) ** 2, _FEWEST_PATCHES, _MOST_PATCHES))
    distances = squared_distances(spread[:patches].astype(np.float32), offsets)
    own = distances.argmin(axis=0)
    normals, levels, roughness = _planes(subsample(offsets, _FITTED), subsample(own, _FITTED), patches)

    heights = normals @ offsets.T - levels[:, None]
    is_near = distances < (_REACH * spacing) ** 2 * len(spread) / patches
    is_near &= (roughness < _ROUGHEST)[:, None]
    explained = (is_near & (np.abs(heights) < _LOWEST + _ROUGHNESSES * roughness[:, None])).any(axis=0)
    height, on_flat = (each[own, np.arange(len(own))] for each in (heights, is_near))
    is_raised = on_flat & ~explained & (np.abs(height) < _HIGHEST)
    if viewpoint is not None:
        is_raised &= height * (normals @ (viewpoint - centre) - levels)[own] > 0
    raised = np.flatnonzero(is_raised)
    if len(raised) > _RAISED:
        raised = raised[fpsample.fps_sampling(offsets[raised], _RAISED, start_idx=0).astype(np.intp)]
    feet = (offsets[raised] - height[raised, None] * normals[own[raised]])[: MOST_SAMPLES - _RAISED]
    return rows[np.union1d(raised, squared_distances(feet, offsets).argmin(axis=1))]


def _planes(points: Floats, own: Ints, patches: int) -> tuple[Floats, Floats, Floats]:
    """The plane of most of each patch: its normal, its level along that, and how far those lie off it."""
    members = (own == np.arange(patches)[:, None]).astype(np.float32)
    powers = np.c_[points, (points[:, :, None] * points[:, None]).reshape(-1, 9), np.ones_like(points[:, 0])]
    weights = np.ones_like(points[:, :1])
    for tolerance in (*_REFITS, _REFITS[-1]):
        sums = (members @ (powers * weights)).astype(float)
        mean, square = np.split(sums[:, :12] / (sums[:, 12:] + 1e-9), [3], axis=1)
        spreads, axes = np.linalg.eigh(square.reshape(-1, 3, 3) - mean[:, :, None] * mean[:, None])
        normals, levels = (
            axes[..., 0].astype(np.float32),
            (axes[..., 0] * mean).sum(axis=1).astype(np.float32),
        )
        off = np.einsum("ij,ij->i", normals[own], points) - levels[own]
        weights = 1 / (1 + np.square(np.square(off[:, None] / tolerance)))
    # A patch of which the plane holds under half is a thicket of rods or shelves.
    is_plane = 2 * sums[:, 12] > members.sum(axis=1)
    return normals, levels, np.where(is_plane, np.sqrt(np.abs(spreads[:, 0])), np.inf).astype(np.float32)
