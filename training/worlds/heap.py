"""Lowers objects, one at a time, onto a height map of all that lies there already.

It is no physics engine: a body rests on one point at least, and sinks into no other by much more than a
cell, but nothing checks that it would stay there.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats, Ints
from training.camera import sample_surface
from training.shapes.shape import Dice
from training.worlds.rays import Caster
from training.worlds.world import Body, Site, pose_of

_CELLS, _BORDER = 130, 0.15  # along a side of the map; metres of it beyond the site
_SAMPLES, _TRIAL_SAMPLES, _TRIALS = 2500, 250, 20
_SETTLING = (0.5, 0.3, 0.15, 0.06)  # radians: the spread of each round's trials
_ABYSS, _WALL = -0.1, 9.0


class Heap:
    def __init__(self, site: Site, dice: Dice) -> None:
        self.site, self._dice = site, dice
        self.bodies: list[Body] = []
        self._reach = max(site.width, site.depth) / 2 + (0.02 if site.walled else _BORDER)
        self._cell = 2 * self._reach / _CELLS
        x, y = (np.indices((_CELLS, _CELLS)) + 0.5) * self._cell - self._reach
        above = np.stack([x, y, np.full_like(x, site.headroom)], axis=-1).reshape(-1, 3)
        fall = Caster(site.bodies).distances(above, np.array([0, 0, -1.0]), site.headroom - _ABYSS)
        self._ground = site.headroom - fall.reshape(x.shape)
        if site.walled:
            self._ground[(np.abs(x) > site.width / 2) | (np.abs(y) > site.depth / 2)] = _WALL
        self._heights = self._ground.copy()
        self._sampled: tuple[Body, Floats] | None = None

    def put(
        self, body: Body, turn: Floats, x: float, y: float, *, settle: bool = False, highest: float = np.inf
    ) -> Body | None:
        """Lowers the turned body with its middle over (x, y), and returns it as posed, if it fits.

        With `settle` it tips and slides to bring its middle lower, and so leans on what it meets.
        Its lowest point may not end above `highest`.
        """
        points = self._surface(body)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        points, place = points - middle, np.array([x, y, 0.0])
        if settle:
            turn, place = self._settled(points[:_TRIAL_SAMPLES], turn, place)
        points = points @ turn.T + place
        cells = self._cells(points)
        place[2] = (self._heights.take(cells) - points[:, 2]).max()
        tops = points[:, 2] + place[2]
        overhangs = self._ground.take(self._cells(place)) < _ABYSS / 2
        if overhangs or tops.max() > self.site.headroom or tops.min() > highest:
            return None
        own = np.full(self._heights.shape, _ABYSS)
        np.maximum.at(own.reshape(-1), cells, tops)
        # Closing fills the cells that no sample fell in.
        np.maximum(self._heights, ndimage.grey_closing(own, size=3), out=self._heights)
        self.bodies.append(replace(body, pose=pose_of(turn, place - turn @ middle)))
        return self.bodies[-1]

    def _surface(self, body: Body) -> Floats:
        if self._sampled is None or self._sampled[0] is not body:
            samples = sample_surface(body.shape, self._dice, _SAMPLES).points
            self._sampled = body, np.concatenate([samples, body.shape.vertices])
        return self._sampled[1]

    def _settled(self, points: Floats, turn: Floats, place: Floats) -> tuple[Floats, Floats]:
        rng, size = self._dice.numpy(), np.abs(points).max()
        for spread in _SETTLING:
            moves = rng.normal(size=(2, _TRIALS, 3)) * spread
            moves[:, 0] = 0
            turns = Rotation.from_rotvec(moves[0]).as_matrix() @ turn
            places = place + moves[1] * (0.4 * size, 0.4 * size, 0)
            tried = points @ turns.transpose(0, 2, 1) + places[:, None]
            best = (self._heights.take(self._cells(tried)) - tried[..., 2]).max(axis=1).argmin()
            turn, place = turns[best], places[best]
        return turn, place

    def _cells(self, points: Floats) -> Ints:
        x, y = (((points[..., axis] + self._reach) / self._cell).astype(int) for axis in (0, 1))
        return x.clip(0, _CELLS - 1) * _CELLS + y.clip(0, _CELLS - 1)
