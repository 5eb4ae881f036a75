import numpy as np
import pytest

from dcc_perception.model.perceptron import chances
from dcc_perception.perception import Perception
from dcc_perception.results import Grasp
from training.grasps.train import train, tried
from training.measures.picks import play
from training.physics.attempt import attempt
from training.physics.meshes import ScannedMesh
from training.physics.scenes import standing
from training.shapes.mesh import box, cushion, cylinder

THINGS = {"can": cylinder(0.03, 0.11), "ball": cushion(0.06, 0.06, 0.06), "carton": box(0.11, 0.04, 0.14)}


def solid(name, mass=0.2):
    mesh = THINGS[name]
    return ScannedMesh(name, mesh.vertices, mesh.faces, [mesh.vertices], mass, [name], np.zeros(0))


def test_a_table_of_generated_things_is_cleared():
    rng = np.random.default_rng(0)
    table = standing([*map(solid, THINGS)], rng, spread=0.1)
    played = play(table, Perception(device="cpu", tracking=False), rng, 0.001, by_handle=False)
    assert [outcome for _, outcome in played.attempts] == ["held"] * 3 and not played.left


@pytest.mark.parametrize(
    ("mass", "height", "width", "outcome"),
    [
        (0.2, 0.08, 0.08, "held"),
        (15, 0.08, 0.08, "slip"),
        (0.2, 0.2, 0.08, "empty"),
        (0.2, 0.02, 0.03, "no room"),
    ],
)
def test_physics_tells_a_good_grasp_from_bad_ones(mass, height, width, outcome):
    table = standing([solid("can", mass)], np.random.default_rng(0), spread=0)
    assert attempt(table, Grasp((0, 0, height), (1, 0, 0, 0), width, 1, 1, None)) == outcome
    assert bool(table.present) == (outcome != "held")


def test_a_few_scenes_teach_a_scorer_something(recognizer, tmp_path):
    train(tmp_path / "scorer.safetensors", scenes=3)
    features, truths = tried(recognizer, [0], None)
    assert np.corrcoef(chances(str(tmp_path / "scorer.safetensors"), features), truths)[0, 1] > 0.3


def test_a_wrist_camera_clears_a_table_through_the_node_and_leaves_nothing_stale():
    pytest.importorskip("tf2_msgs", reason="needs tf2_msgs; `make messages` builds it")
    from dcc_perception.ros.launch_inputs import DEMO_INPUTS
    from dcc_perception.ros.session import NodeSession
    from training.measures.closed_loop import Wrist, clear

    with NodeSession(DEMO_INPUTS | {"target_frame": "base_link"}, ["labels", "parts"]) as session:
        rng = np.random.default_rng(0)
        counts = clear(standing([solid("can"), solid("ball")], rng, spread=0.1), Wrist(session), rng)
    assert counts["held"] == 2 and counts["grasps listed"] and counts["objects seen again"]
    assert not (counts["on something gone"] or counts["of something gone"] or counts["under another track"])
