"""Whether a grasp holds, judged against the whole mesh and the table. It shares no code with the planner."""

from collections.abc import Mapping, Sequence

import numpy as np
import open3d as o3d
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats, Ints
from dcc_perception.grasping import gripper
from dcc_perception.results import Grasp
from training.shapes.shape import PARTS, Shape

FRICTION = 0.5
HOLDS = "holds"
_SETTLING = 0.003  # how far past its first touch a pad gives, or the part turns to lie against it
_PAD_STEP = 0.0025
_IN_THE_CONE = 1 / np.hypot(1, FRICTION)
_SEARCH_POINTS, _SEARCH_TURNS, _SEARCH_TRIES = 150, 8, 120


def _grid(xs: Sequence[float] | Floats, ys: Sequence[float] | Floats, zs: Sequence[float] | Floats) -> Floats:
    return np.stack(np.meshgrid(xs, ys, zs), axis=-1).reshape(-1, 3)


class GraspJudge:
    def __init__(self, shape: Shape, gripper_width: float = gripper.DEFAULT_GRIPPER_WIDTH) -> None:
        self._shape, self._widest = shape, gripper_width
        self._mesh, self._labels = shape.labelled_mesh()
        self._scene = o3d.t.geometry.RaycastingScene(nthreads=1)
        vertices, faces = self._mesh.vertices.astype(np.float32), self._mesh.faces.astype(np.uint32)
        self._scene.add_triangles(o3d.core.Tensor(vertices), o3d.core.Tensor(faces))
        breadth = np.linspace(-0.5, 0.5, 7) * gripper.FINGER_BREADTH
        back = -gripper.FINGER_LENGTH - gripper.PALM_LENGTH
        self._finger = _grid(breadth, np.linspace(0, gripper.FINGER_THICKNESS, 5), [back])
        self._pad = _grid(
            np.arange(-gripper.FINGER_BREADTH / 2, gripper.FINGER_BREADTH / 2 + 1e-6, _PAD_STEP),
            [0],
            np.arange(gripper.TIP, -gripper.FINGER_LENGTH, -_PAD_STEP),
        )
        span = np.linspace(-1, 1, 21) * (gripper_width / 2 + gripper.FINGER_THICKNESS)
        self._palm = _grid(np.linspace(-0.5, 0.5, 7) * gripper.PALM_BREADTH, span, [back])

    def verdict(self, grasp: Grasp, part: str) -> str:
        """HOLDS, or what goes wrong."""
        frame = Rotation.from_quat(grasp.quaternion).as_matrix().T
        return self.verdict_of(np.array(grasp.position), frame, grasp.width, part)

    def verdict_of(self, position: Floats, frame: Floats, opening: float, part: str) -> str:
        """The rows of `frame` are the gripper's axes."""
        if opening > self._widest + 1e-6:
            return "too wide"
        aside, mirror = np.array([0, opening / 2, 0]), np.array([1, -1, 1])
        fingers = np.concatenate([self._finger + aside, (self._finger + aside) * mirror])
        bodies = np.concatenate([fingers, self._palm]) @ frame + position
        lengths = np.full(len(bodies), gripper.PALM_LENGTH)
        lengths[: len(fingers)] += gripper.FINGER_LENGTH + gripper.TIP
        if min(bodies[:, 2].min(), (bodies[:, 2] + lengths * frame[2, 2]).min()) < 0:
            return "hits the table"
        if (self.cast(bodies, frame[2])[0] < lengths).any():
            return "hits the object"
        antipodal = np.ones(len(self._pad), bool)
        for side in (1, -1):
            starts = (self._pad + side * aside) @ frame + position
            distances, labels, normals = self.cast(starts, -side * frame[1])
            first = distances.argmin()
            if distances[first] > opening:
                return "closes on air"
            if PARTS[labels[first]] != part:
                return "on another part"
            antipodal &= (distances < distances[first] + _SETTLING) & (labels == labels[first])
            antipodal &= np.abs(normals @ frame[1]) > _IN_THE_CONE
        return HOLDS if antipodal.any() else "slips"

    def is_centred(self, grasp: Grasp, part: str) -> bool:
        """A stricter test, for fingers that are points: the contacts are in line with the position."""
        closing = Rotation.from_quat(grasp.quaternion).as_matrix()[:, 1]
        sides = np.outer((1, -1), closing)
        distances, labels, normals = self.cast(grasp.position + sides * grasp.width / 2, -sides)
        touching = (distances < grasp.width) & (labels == PARTS.index(part))
        return bool((touching & (np.abs(normals @ closing) > _IN_THE_CONE)).all())

    def has_a_grasp(self, affordances: Mapping[str, tuple[str, ...]]) -> bool:
        """Searches the parts tagged `grasp`, the rims, and the bodies that fit, knowing the whole mesh."""
        wanted = [
            PARTS.index(part)
            for part, mesh in self._shape.pieces
            if "grasp" in affordances.get(part, ())
            or part in ("container", "dish")
            or ("contain" in affordances.get(part, ()) and np.ptp(mesh.vertices, axis=0).min() < self._widest)
        ]
        faces = np.flatnonzero(np.isin(self._labels, wanted))
        if not len(faces):
            return False
        rng, triangles = np.random.default_rng(0), self._mesh.vertices[self._mesh.faces[faces]]
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        areas = np.linalg.norm(normals, axis=1)
        chosen = rng.choice(len(faces), _SEARCH_POINTS, p=areas / areas.sum())
        touches = np.einsum("nc,ncd->nd", rng.dirichlet((1, 1, 1), _SEARCH_POINTS), triangles[chosen])
        # A face does not say which of its sides is the inside, so both are tried.
        touches, rows = np.tile(touches, (2, 1)), np.tile(faces[chosen], 2)
        inward = np.concatenate([sign * normals[chosen] / areas[chosen, None] for sign in (1, -1)])
        depths, _, opposite = self.cast(touches + 1e-5 * inward, inward)
        antipodal = (depths < self._widest - 0.004) & (np.abs((opposite * inward).sum(axis=1)) > _IN_THE_CONE)
        for row in rng.permutation(np.flatnonzero(antipodal))[:_SEARCH_TRIES]:
            y, position = inward[row], touches[row] + inward[row] * depths[row] / 2
            first = np.cross(y, (0, 0, 1) if abs(y[2]) < 0.9 else (1, 0, 0))
            first /= np.linalg.norm(first)
            for turn in np.arange(_SEARCH_TURNS) * 2 * np.pi / _SEARCH_TURNS:
                z = np.cos(turn) * np.cross(y, first) + np.sin(turn) * first
                frame, opening = (
                    np.array([np.cross(y, z), y, z]),
                    min(float(depths[row]) + 0.008, self._widest),
                )
                part = PARTS[self._labels[rows[row]]]
                if z[2] < 0.1 and self.verdict_of(position, frame, opening, part) == HOLDS:
                    return True
        return False

    def cast(self, starts: Floats, direction: Floats) -> tuple[Floats, Ints, Floats]:
        rays = np.concatenate([starts, np.broadcast_to(direction, starts.shape)], axis=1, dtype=np.float32)
        hits = self._scene.cast_rays(o3d.core.Tensor(rays), nthreads=1)
        distances = hits["t_hit"].numpy()
        faces = np.where(np.isfinite(distances), hits["primitive_ids"].numpy(), 0)
        return distances, self._labels[faces], hits["primitive_normals"].numpy()
