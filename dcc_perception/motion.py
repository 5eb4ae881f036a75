"""Moves a recognition's boxes, centroids and grasps into another frame."""

from collections.abc import Sequence
from dataclasses import replace

from dcc_perception.arrays import Floats
from dcc_perception.geometry.boxes import Box
from dcc_perception.geometry.poses import product, quaternion_of
from dcc_perception.results import Grasp, Offer, Part, Recognition


class Motion:
    """In plain floats: a result holds dozens of small poses, and numpy would take longer over each."""

    def __init__(self, matrix: Floats) -> None:
        self._rows, self._turn = matrix[:3].tolist(), quaternion_of(matrix[:3, :3])

    def point(self, point: Sequence[float]) -> tuple[float, ...]:
        x, y, z = point
        return tuple([a * x + b * y + c * z + d for a, b, c, d in self._rows])

    def box(self, box: Box) -> Box:
        return Box(self.point(box.center), product(self._turn, box.quaternion), box.size)

    def grasps(self, grasps: Sequence[Grasp]) -> tuple[Grasp, ...]:
        return tuple([self._grasp(each) for each in grasps])

    def offer(self, result: Recognition) -> Offer:
        return Offer(self.grasps(result.grasps), result.no_grasp)

    def part(self, part: Part) -> Part:
        return replace(
            part, centroid=self.point(part.centroid), box=self.box(part.box), grasps=self.grasps(part.grasps)
        )

    def recognition(self, result: Recognition) -> Recognition:
        box, whole_box = (self.box(each) if each else None for each in (result.box, result.whole_box))
        parts = tuple(map(self.part, result.parts))
        return replace(result, parts=parts, box=box, whole_box=whole_box, offer=self.offer(result))

    def _grasp(self, grasp: Grasp) -> Grasp:
        pose = self.point(grasp.position), product(self._turn, grasp.quaternion)
        return Grasp(*pose, grasp.width, grasp.score, grasp.chance, grasp.part)
