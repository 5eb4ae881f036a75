import numpy as np

from training.worlds.rays import Caster
from training.worlds.world import Body, Kind


def scanned(shape, camera, xs, ys, noise, seed=0):
    """The points where rays through a grid on the table meet the shape, and their parts."""
    rays = np.stack(np.meshgrid(xs, ys, 0), -1).reshape(-1, 3) - camera
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    hits = Caster([Body("", Kind.OBJECT, shape)]).cast(camera, rays)
    hit = np.isfinite(hits.distance)
    depths = hits.distance[hit] + np.random.default_rng(seed).normal(0, noise, hit.sum())
    return camera + rays[hit] * depths[:, None], hits.part[hit]
