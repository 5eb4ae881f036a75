"""A simulated depth camera and segmenter, with the faults of real ones."""

from dataclasses import dataclass

import numpy as np
import open3d as o3d
from scipy import ndimage

from dcc_perception.arrays import Floats, Ints, Mask
from training.shapes.mesh import Mesh
from training.shapes.shape import PARTS, Dice, Shape

BACKGROUND = PARTS.index("background")
_MAX_PIXELS = 4200
_MARGIN_PIXELS = 4
# Bare metal and clear plastic often return nothing at all.
_OFTEN_LOST = {"seal": 0.35, "neck": 0.02, "cap": 0.05, "pole": 0.05, "leg": 0.03}


@dataclass(frozen=True)
class Scan:
    points: Floats  # [N, 3], metres, in the shape's frame
    labels: Ints  # [N], into PARTS
    viewpoint: Floats | None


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
    """Scans one grounded shape, which rests on a table at z = 0."""

    def __init__(self, shape: Shape, dice: Dice) -> None:
        mesh, self._labels = shape.labelled_mesh()
        self._scene = _raycasting_scene(mesh)
        self._vertices = mesh.vertices
        self._dice = dice
        self._rng = dice.numpy()
        self._size = float(np.linalg.norm(np.ptp(mesh.vertices, axis=0)))
        self._centre = np.array([0, 0, mesh.vertices[:, 2].max() / 2])

    def random_viewpoint(self, *, from_front: bool = False) -> Floats:
        dice = self._dice
        azimuth = np.radians(dice.gauss(-90, 40) if from_front else dice(0, 360))
        steep = 85 if self._size < 0.8 else 50
        elevation = np.radians(dice.triangular(2, steep, 28 if self._size < 0.8 else 15))
        distance = (dice(1.15, 1.8) if dice.chance(0.1) else dice(0.3, 1.15)) + self._size * dice(0.6, 1.5)
        level = np.cos(elevation)
        direction = np.array([np.cos(azimuth) * level, np.sin(azimuth) * level, np.sin(elevation)])
        return self._centre + distance * direction

    def fused(self, views: int) -> Scan:
        scans = [self.scan(self.random_viewpoint(), bleed=False) for _ in range(views)]
        drift = self._rng.normal(size=(views, 3)) * self._dice(0, 0.002)
        points = [scan.points + shift for scan, shift in zip(scans, drift, strict=True)]
        return Scan(np.concatenate(points), np.concatenate([scan.labels for scan in scans]), None)

    def scan(self, viewpoint: Floats, *, bleed: bool) -> Scan:
        """One view. With `bleed`, the mask spills onto the table and what lies behind."""
        dice = self._dice
        rays, pixel = self._rays(viewpoint)
        # Stereo matching frays edges: each pixel really measures a ray slightly off its own.
        frayed = rays + self._smooth_noise(rays.shape, (0.8, 0.8, 0)) * pixel * dice(0, 0.7)
        query = np.concatenate([np.broadcast_to(viewpoint, rays.shape), frayed], axis=-1)
        hits = self._scene.cast_rays(o3d.core.Tensor(query.astype(np.float32)), nthreads=1)
        depth = hits["t_hit"].numpy().astype(float)
        on_object = np.isfinite(depth)
        faces = np.where(on_object, hits["primitive_ids"].numpy(), 0)
        labels = np.where(on_object, self._labels[faces], BACKGROUND)
        facing = np.abs((hits["primitive_normals"].numpy() * rays).sum(axis=-1))

        if dice.chance(0.3):
            # Block matching fattens near surfaces, so thin parts look thicker than they are.
            grown = ndimage.minimum_filter(depth, size=2)
            jumps = grown < depth - 0.01
            neighbours = ndimage.maximum_filter(labels, size=2)
            depth = np.where(jumps, grown, depth)
            labels = np.where(jumps, neighbours, labels)
            facing = np.where(jumps, 0.7, facing)
            on_object = np.isfinite(depth)

        distance = float(np.linalg.norm(viewpoint - self._centre))
        table = viewpoint[2] / np.maximum(-rays[..., 2], 1e-6)
        behind = np.minimum(table, distance + self._size * dice.log(0.6, 6))
        true_depth = np.where(on_object, depth, behind)
        depth = self._measure(true_depth, on_object, distance)
        labels[np.abs(depth - true_depth) > 0.012 + 0.06 * self._size] = BACKGROUND

        keep = self._spilled(on_object) if bleed else self._trimmed(on_object)
        keep &= ~on_object | self._returns(facing)
        for part, probability in _OFTEN_LOST.items():
            if dice.chance(probability):
                keep &= labels != PARTS.index(part)
        points = viewpoint + rays * depth[..., None]
        if not bleed and dice.chance(0.6):
            # A plane segmenter takes the object's lowest points with the table.
            keep &= points[..., 2] > min(dice.triangular(0.002, 0.03, 0.008), self._centre[2] * 0.8)
        if dice.chance(0.2):
            keep &= ~self._occluder(on_object)
        return Scan(points[keep], labels[keep], viewpoint)

    def _rays(self, viewpoint: Floats) -> tuple[Floats, float]:
        """Directions `[rows, columns, 3]` that cover the shape, and a pixel's angle."""
        forward = self._centre - viewpoint
        forward /= np.linalg.norm(forward)
        right = np.cross(forward, (0, 0, 1))
        right /= np.linalg.norm(right)
        axes = np.array([right, np.cross(forward, right), forward])
        seen = (self._vertices - viewpoint) @ axes.T
        image = seen[:, :2] / seen[:, 2:]
        low, high = image.min(axis=0), image.max(axis=0)
        pixel = max(1 / self._dice(380, 700), np.sqrt(np.prod(high - low) / _MAX_PIXELS))
        pixel = max(pixel, (high - low).max() / 160)
        margin = _MARGIN_PIXELS * pixel
        across, down = np.meshgrid(*(np.arange(low[i] - margin, high[i] + margin, pixel) for i in (0, 1)))
        return np.stack([across, down, np.ones_like(down)], axis=-1) @ axes, pixel

    def _smooth_noise(self, shape: tuple[int, ...], sigma: float | tuple[float, ...]) -> Floats:
        noise = ndimage.gaussian_filter(self._rng.normal(size=shape), sigma, truncate=2.5)
        return noise / noise.std()

    def _measure(self, depth: Floats, on_object: Mask, distance: float) -> Floats:
        """Blur, flying pixels, ripple, grain and quantisation; all grow with distance."""
        dice = self._dice
        style = dice.pick(sharp=4, rounded=4, smeared=2)
        if style == "rounded":
            sigma = dice.log(0.6, 3)
            weight = ndimage.gaussian_filter(on_object.astype(float), sigma)
            blurred = ndimage.gaussian_filter(depth * on_object, sigma) / (weight + 1e-9)
            limit = self._size * dice.log(0.02, 0.4)
            depth = np.where(on_object & (np.abs(blurred - depth) < limit), blurred, depth)
        elif style == "smeared":
            near = np.minimum(depth, distance + self._size * 0.6)
            depth = depth + ndimage.gaussian_filter(near, dice.log(0.4, 1.8)) - near
        scale = min(max(distance, 0.6) ** 2, 2 * distance)
        ripple = self._smooth_noise(depth.shape, dice(1.2, 5)) * dice.log(0.0003, 0.0025)
        grain = self._rng.normal(size=depth.shape) * dice.log(0.0002, 0.0014)
        if dice.chance(0.5):
            # Depth is least sure beside a jump, which leaves spikes along rims and outlines.
            edges = ndimage.gaussian_filter(ndimage.morphological_gradient(depth, size=3).clip(max=0.03), 1)
            ripple += self._smooth_noise(depth.shape, dice(0.8, 2)) * edges * dice(0, 0.16)
        step = dice.choice([0.001, dice(0.0015, 0.0035) * scale])
        return np.round((depth + (ripple + grain) * scale) / step) * step

    def _returns(self, facing: Floats) -> Mask:
        """Grazing, shiny and dark surfaces return no depth."""
        dice = self._dice
        patches = self._smooth_noise(facing.shape, dice(1.5, 6))
        returned = facing + dice(0.03, 0.16) * patches > dice.triangular(-0.05, 0.6, 0.15)
        return returned & (patches > dice(-2, -0.5)) if dice.chance(0.3) else returned

    def _trimmed(self, on_object: Mask) -> Mask:
        style = self._dice.pick(exact=6, eroded=2, opened=1.2, ragged=2.8)
        if style == "exact":
            return on_object.copy()
        trimmed = ndimage.binary_erosion(on_object, iterations=self._dice.choice([1, 1, 2]))
        if style == "ragged":
            inside = ndimage.distance_transform_cdt(on_object)
            bites = self._smooth_noise(on_object.shape, self._dice(2, 4.5)) * self._dice.log(1, 6)
            trimmed = on_object & (inside > bites + 1)
        if style == "opened":
            trimmed = ndimage.binary_dilation(trimmed, iterations=2) & on_object
        return trimmed if trimmed.sum() > 0.55 * on_object.sum() else on_object.copy()

    def _spilled(self, on_object: Mask) -> Mask:
        dice = self._dice
        shift = (dice.randint(-2, 2), dice.randint(-2, 2))
        grown = ndimage.binary_dilation(on_object, iterations=dice.randint(1, 3))
        patchy = self._smooth_noise(on_object.shape, 5) > dice(-2, 0.8)
        return np.roll(grown, shift, axis=(0, 1)) & (patchy | on_object)

    def _occluder(self, on_object: Mask) -> Mask:
        """Something in front, or the image's edge, hiding up to 40% of the object."""
        rows, columns = np.indices(on_object.shape)
        angle = self._dice.choice([self._dice(0, 2 * np.pi), self._dice(0.8, 2.3)])
        field = np.cos(angle) * columns + np.sin(angle) * rows
        field += self._smooth_noise(on_object.shape, 6) * self._dice(0, 8)
        if not on_object.any():
            return on_object
        return field > np.quantile(field[on_object], self._dice(0.6, 0.95))


def _raycasting_scene(mesh: Mesh) -> o3d.t.geometry.RaycastingScene:
    scene = o3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(
        o3d.core.Tensor(mesh.vertices.astype(np.float32)),
        o3d.core.Tensor(mesh.faces.astype(np.uint32)),
    )
    return scene
