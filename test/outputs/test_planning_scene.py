import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from dcc_perception import DccError
from dcc_perception.geometry.boxes import Box
from dcc_perception.grasping.gripper import load_gripper
from dcc_perception.grasping.mount import Mount
from dcc_perception.outputs.planning_scene import Operation, PlanningScene, Solid
from dcc_perception.outputs.supports import Supports
from dcc_perception.results import Grasp
from dcc_perception.stream.settings import Settings
from test.behaviour.things import can

LENGTHS = st.sampled_from([0.1, 0.103, 0.106, 0.109, 0.2])
WORLDS = st.dictionaries(st.integers(1, 30), st.tuples(LENGTHS, LENGTHS), max_size=30)


@given(st.lists(WORLDS, min_size=1, max_size=8))
def test_the_planners_copy_comes_to_match_whatever_was_there_before(worlds):
    scene, copy = PlanningScene(), {}
    for world in worlds + worlds[-1:] * 8:
        boxes = {n: Box((x, 0, 0), (0, 0, 0, 1), (side, 0.1, 0.1)) for n, (x, side) in world.items()}
        changes = scene.changes([Solid("can", n, "world", 0, box) for n, box in boxes.items()], 8)
        assert len(changes) <= 8
        for operation, solid in changes:
            if operation is Operation.REMOVE:
                del copy[solid.number]
            else:
                side = copy[solid.number][1] if operation is Operation.MOVE else solid.box.size[0]
                copy[solid.number] = solid.box.center[0], side
    assert not changes and copy.keys() == world.keys()
    assert all(np.allclose(copy[number], world[number], atol=0.005) for number in world)


def test_an_attached_track_is_not_told_under_any_name_and_is_told_afresh_when_detached():
    box, scene = Box((0, 0, 0), (0, 0, 0, 1), (0.1, 0.1, 0.1)), PlanningScene()
    tin, cup, table = (Solid(kind, 1, "world", 0, box) for kind in ("can", "cup", "support"))
    scene.changes([tin, table], 8)
    scene.attach("can_1", "left")
    scene.attach("can_1", "right")
    scene.attach("the_users_own_tool", "left")
    scene.detach("", "left")
    assert not scene.changes([cup, table], 8)
    scene.detach("can_1", "")
    assert scene.changes([tin, table], 8) == [(Operation.ADD, tin)]


def slabs(supports):
    return sorted((each.slab(np.eye(4)) for each in supports.known), key=lambda box: -box.center[2])


def test_a_table_is_a_slab_just_under_its_top_and_stays_out_of_view(look):
    supports = Supports()
    supports.see(look(can(), table=0.5, lift=0.7))
    table = slabs(supports)[0]
    assert 0.69 < table.center[2] + table.size[2] / 2 < 0.7
    assert np.allclose(table.size[:2], 0.5, atol=0.08) and np.allclose(table.center[:2], 0, atol=0.04)
    supports.see(look(table=0.5, lift=0.7, target=(-0.7, 0.7, 0)))
    assert np.allclose(slabs(supports)[0].center, table.center, atol=0.03)


def test_a_table_that_was_taken_away_goes_and_the_floor_never_touches_the_robot(look):
    supports = Supports()
    supports.see(look(can(), table=0.5, lift=0.71))
    supports.see(look(table=0, lift=0.71))
    [floor] = slabs(supports)
    assert floor.corners[:, 2].max() < 0


@pytest.mark.parametrize(
    ("name", "behind", "closing", "half_open"),
    [("Robotiq 2F-85", 0.145, (1, 0, 0), [0.4]), ("franka_hand", 0.1034, (1, 1, 0), [0.02, 0.02])],
)
def test_a_presets_parent_link_and_joints(name, behind, closing, half_open):
    gripper, turn = load_gripper(name), Rotation.from_euler("xy", (30, 50), degrees=True)
    mount = Mount.of(name, gripper, (), (), ())
    pose = mount.parent_pose(Grasp((1, 2, 3), tuple(turn.as_quat()), 0.05, 1, 1, None))
    assert np.allclose(pose[:3, 3], (1, 2, 3) - turn.apply((0, 0, behind)))
    assert abs(pose[:3, :3] @ closing @ turn.apply((0, 1, 0))) == pytest.approx(np.linalg.norm(closing))
    assert mount.posture(gripper.opening / 2) == pytest.approx(half_open)


def test_a_mount_of_ones_own():
    mount = Mount.of("", load_gripper(), ["grip"], (1, 3), (0.2, 0, 0, 0, np.pi / 2, 0))
    pose = mount.parent_pose(Grasp((0, 0, 0), (0, 0, 0, 1), 0.05, 1, 1, None))
    assert np.allclose(pose[:3, [0, 3]].T, [(0, 0, 1), (0, 0, -0.2)]) and mount.posture(0.085) == [3]


@pytest.mark.parametrize(
    "values", [{"gripper_travel": "1"}, {"gripper_travel": "0,nan"}, {"gripper_tcp": "0,0,103,0,0,45"}]
)
def test_a_mount_that_cannot_be_is_refused(values):
    with pytest.raises(DccError, match=next(iter(values))):
        Settings().updated(values)
