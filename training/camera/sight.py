"""What a perfect camera would see of a shape, pixel by pixel."""

from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints, Mask
from training.shapes.shape import PARTS, Dice, Shape

BACKGROUND = PARTS.index("background")
_MAX_PIXELS, _MAX_SIDE, _MARGIN_PIXELS = 4500, 170, 6
_FINER = 2.2


@dataclass(frozen=True)
class Sight:
    """Images, all `[rows, columns]`. Depth is along the optical axis."""

    rays: Floats  # [rows, columns, 3]
    depth: Floats  # infinite off the shape
    labels: Ints
    facing: Floats  # the cosine between the surface and the ray
    behind: Floats  # the depth of the table or the wall
    distance: float
    size: float  # the shape's diagonal
    detail: float  # a real camera's pixel, in these images' pixels: large shapes are drawn coarsely

    @property
    def on_object(self) -> Mask:
        return np.isfinite(self.depth)


class Noise:
    """Smooth random images of unit spread, cut from one sheet: filtering each anew took most of a scan."""

    _SHEET, _SIGMA = 1024, 4.0
    _sheet = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(_SHEET,) * 2), _SIGMA, mode="wrap")
    _sheet /= _sheet.std()

    def __init__(self, shape: tuple[int, ...], dice: Dice) -> None:
        self._shape, self._dice = shape, dice

    def __call__(self, sigma: float) -> Floats:
        """Its features are about `sigma` pixels across."""
        rows, columns = (
            (np.arange(side) * (self._SIGMA / sigma) + self._dice(0, self._SHEET)).astype(int) % self._SHEET
            for side in self._shape[:2]
        )
        return self._sheet[rows[:, None], columns]


class Stage:
    """A grounded shape, which rays can be cast at."""

    def __init__(self, shape: Shape) -> None:
        mesh, self._labels = shape.labelled_mesh()
        self._scene, self._vertices = EmbreeScene(), mesh.vertices
        TriangleMesh(self._scene, mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32))
        self.size = float(np.linalg.norm(np.ptp(mesh.vertices, axis=0)))
        self.centre = np.array([0, 0, mesh.vertices[:, 2].max() / 2])

    def is_clear(self, origins: Floats, directions: Floats) -> Mask:
        return self._scene.run(origins.astype(np.float32), directions.astype(np.float32)) < 0

    def look(self, viewpoint: Floats, focal: float, wall: float, *, fine: bool = False) -> Sight:
        """`focal` is in pixels, and a wall stands `wall` metres behind the shape's centre.

        Unless `fine`, a large shape is drawn with too few pixels to show its small parts.
        """
        rays, pixel = self._rays(viewpoint, focal, _FINER if fine else 1)
        lengths = np.sqrt(np.einsum("ijk,ijk->ij", rays, rays))
        directions = (rays / lengths[..., None]).reshape(-1, 3).astype(np.float32)
        hits = self._scene.run(
            np.tile(viewpoint.astype(np.float32), (len(directions), 1)), directions, output=1
        )
        hit = hits["primID"] >= 0
        normals, facing = hits["Ng"][hit], np.ones(len(hit))
        facing[hit] = np.abs((normals * directions[hit]).sum(axis=1)) / (
            np.linalg.norm(normals, axis=1) + 1e-20
        )
        distance = float(np.linalg.norm(viewpoint - self.centre))
        table = np.where(rays[..., 2] * viewpoint[2] < 0, -viewpoint[2] / (rays[..., 2] - 1e-9), np.inf)
        return Sight(
            rays,
            np.where(hit, hits["tfar"], np.inf).reshape(lengths.shape) / lengths,
            np.where(hit, self._labels[hits["primID"]], BACKGROUND).reshape(lengths.shape),
            facing.reshape(lengths.shape),
            np.minimum(table if viewpoint[2] > 0 else np.inf + 0 * lengths, distance + wall),
            distance,
            self.size,
            1 / (focal * pixel),
        )

    def _rays(self, viewpoint: Floats, focal: float, finer: float) -> tuple[Floats, float]:
        """Directions that cover the shape, and a pixel's angle."""
        forward = self.centre - viewpoint
        forward /= np.linalg.norm(forward)
        right = np.array([forward[1], -forward[0], 0]) / np.hypot(*forward[:2])
        axes = np.array([right, np.cross(forward, right), forward])
        seen = (self._vertices - viewpoint) @ axes.T
        image = (seen[:, :2] / seen[:, 2:].clip(min=0.05)).clip(-1, 1)
        low, high = image.min(axis=0), image.max(axis=0)
        coarsest = max(np.sqrt(np.prod(high - low) / _MAX_PIXELS), (high - low).max() / _MAX_SIDE)
        pixel = max(1 / focal, coarsest / finer)
        margin = _MARGIN_PIXELS * pixel
        across, down = (np.arange(low[axis] - margin, high[axis] + margin, pixel) for axis in (0, 1))
        return across[:, None] * axes[0] + down[:, None, None] * axes[1] + axes[2], pixel
