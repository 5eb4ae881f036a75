"""Scans of a shape: one view, several fused, or its whole surface."""

from dataclasses import dataclass

import numpy as np

from dcc_perception.arrays import Floats, Ints, Mask
from training.camera import masks, sensor
from training.camera.sight import BACKGROUND, Stage
from training.shapes.shape import Dice, Shape

_FURNITURE_SIZE = 0.85  # metres, across the diagonal
_COARSE_SENSORS, _PRECISE_SENSORS = 0.36, 0.12


@dataclass(frozen=True)
class Scan:
    points: Floats  # [N, 3], metres, in the shape's frame
    labels: Ints  # [N], into PARTS
    viewpoint: Floats | None

    def __getitem__(self, rows: Ints | Mask) -> "Scan":
        return Scan(self.points[rows], self.labels[rows], self.viewpoint)


def sample_surface(shape: Shape, dice: Dice, count: int) -> Scan:
    """The whole shape, evenly by area, as a CAD data set holds it."""
    mesh, labels = shape.labelled_mesh()
    rng = dice.numpy()
    triangles = mesh.vertices[mesh.faces]
    edges = triangles[:, 1:] - triangles[:, :1]
    areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    chosen = rng.choice(len(areas), count, p=areas / areas.sum())
    weights = rng.dirichlet((1, 1, 1), count)
    return Scan(np.einsum("nc,ncd->nd", weights, triangles[chosen]), labels[chosen], None)


class Camera:
    """Scans one grounded shape, which rests on a table or a floor at z = 0."""

    def __init__(self, shape: Shape, dice: Dice, precise: float = _PRECISE_SENSORS) -> None:
        """`precise` is the share of its scans that have no fault but grain."""
        coarse = _COARSE_SENSORS * (1 - precise) / (1 - _PRECISE_SENSORS)
        self._sensors = {"coarse": coarse, "precise": precise, "usual": 1 - coarse - precise}
        self._shape, self._stage, self._dice, self._rng = shape, Stage(shape), dice, dice.numpy()
        self.is_furniture = self._stage.size > _FURNITURE_SIZE

    def random_viewpoint(
        self, *, from_front: bool = False, raised: bool = False, near: bool = False
    ) -> Floats:
        """A `raised` shape may be on a wall or on furniture across the room, and so be seen level."""
        dice, stage = self._dice, self._stage
        azimuth = np.radians(dice.gauss(-90, 35) if from_front else dice(0, 360))
        if raised and dice.chance(0.45):
            elevation, distance = dice.triangular(-20, 30, 5), dice(1.2, 4.2)
        elif self.is_furniture and near:
            elevation, distance = dice.triangular(-5, 45, 15), stage.size * dice(0.2, 0.45) + dice(0.5, 1)
        elif self.is_furniture:
            elevation, distance = dice.triangular(-5, 55, 15), stage.size * dice(0.6, 1) + dice(0.3, 2.5)
        else:
            elevation = dice(55, 89) if dice.chance(0.1) else dice.triangular(5, 68, 38)
            distance = dice.triangular(0.25, 1.9, 0.8) + stage.size * 0.6
        rise = np.radians(elevation)
        direction = np.array([np.cos(azimuth) * np.cos(rise), np.sin(azimuth) * np.cos(rise), np.sin(rise)])
        return stage.centre + distance * direction

    def scan(
        self, viewpoint: Floats, *, bleed: bool, share: float = 1, whole: bool = False, fine: bool = False
    ) -> Scan:
        """One view. With `bleed`, the mask spills onto the table and what lies behind.

        The mask covers `share` of the object. Unless it must be `whole`, something may hide more.
        """
        dice, stage = self._dice, self._stage
        exact = stage.look(
            viewpoint, dice.triangular(360, 920, 540), stage.size * dice.log(0.6, 10), fine=fine
        )
        if not exact.on_object.any():
            return Scan(np.empty((0, 3)), np.empty(0, int), viewpoint)
        kind = dice.pick(**self._sensors)
        coarse, precise = kind == "coarse", kind == "precise"
        sight = exact if precise else sensor.frayed(exact, dice, coarse=coarse)
        depth = sensor.grainy(sight, dice) if precise else sensor.measured(sight, dice, coarse=coarse)
        flying = np.abs(depth - np.minimum(sight.depth, sight.behind)) > 0.02 + 0.06 * stage.size
        points = viewpoint + sight.rays * depth[..., None]

        keep = (
            masks.loose(exact.on_object, sight.detail, dice) if bleed else masks.tight(sight.on_object, dice)
        )
        keep = keep & (
            sight.facing > dice(0, 0.2) if precise else sensor.returned(sight, dice, coarse=coarse)
        )
        if not bleed and dice.chance(0.5):
            # A plane segmenter takes the object's lowest points with the table.
            floor = dice.triangular(0.002, 0.03, 0.008) * (1 + 4 * self.is_furniture)
            keep &= points[..., 2] > min(floor, stage.centre[2] * 0.8)
        if bleed and dice.chance(0.07):
            # Dark or shiny sides return nothing, and leave a top afloat over the table.
            keep &= ~sight.on_object | (points[..., 2] > stage.centre[2] * dice(0.8, 1.8))
        if share < 1:
            keep &= masks.window(exact.on_object, share, dice)
        elif not whole and dice.chance(float(np.interp(stage.size, (0.25, _FURNITURE_SIZE), (0.22, 0.55)))):
            keep &= ~masks.hidden(exact.on_object, 0.65, dice)
        return Scan(points[keep], np.where(flying, BACKGROUND, sight.labels)[keep], viewpoint)

    def fused(self, views: int, *, from_front: bool = False) -> Scan:
        """Several views, thinned to a grid as a room's reconstruction is."""
        dice = self._dice
        scans = [self.scan(self.random_viewpoint(from_front=from_front), bleed=False) for _ in range(views)]
        drift = self._rng.normal(size=(views, 3)) * dice(0, 0.003) * (1 + 3 * self.is_furniture)
        points = np.concatenate([scan.points + shift for scan, shift in zip(scans, drift, strict=True)])
        cells = np.floor(points / (self._stage.size * dice.log(0.005, 0.03))) @ (1, 1e3, 1e6)
        rows = np.unique(cells, return_index=True)[1]
        return Scan(points, np.concatenate([scan.labels for scan in scans]), None)[rows]

    def outer_surface(self, count: int) -> Scan:
        """What a turntable scanner's mesh holds: all that shows from outside, a little rough."""
        scan = sample_surface(self._shape, self._dice, count)
        ways_out = self._rng.normal(size=(3, count, 3))
        ways_out /= np.linalg.norm(ways_out, axis=-1, keepdims=True)
        ways_out = np.concatenate([ways_out, -ways_out])
        origins = (scan.points + ways_out * self._stage.size * 1e-3).reshape(-1, 3)
        shown = self._stage.is_clear(origins, ways_out.reshape(-1, 3)).reshape(-1, count).any(axis=0)
        rough = self._rng.normal(size=(count, 3)) * self._stage.size * self._dice(0, 0.003)
        return Scan(scan.points + rough, scan.labels, None)[np.flatnonzero(shown)]

    def with_strays(self, scan: Scan) -> Scan:
        """Single points in the air, or a scrap of a neighbour."""
        dice, rng = self._dice, self._rng
        count, size = int(len(scan.points) * dice.log(0.003, 0.04)) + 1, self._stage.size
        if dice.chance(0.6):
            strays = scan.points[rng.integers(len(scan.points), size=count)]
            strays = strays + rng.normal(size=(count, 3)) * dice.log(0.02, 0.35)
        else:
            place = scan.points[rng.integers(len(scan.points))] + rng.normal(size=3) * size * dice(0.1, 0.5)
            strays = place + rng.normal(size=(2 * count, 2)) @ rng.normal(size=(2, 3)) * size * dice(
                0.01, 0.05
            )
        labels = np.append(scan.labels, np.full(len(strays), BACKGROUND))
        return Scan(np.concatenate([scan.points, strays]), labels, scan.viewpoint)
