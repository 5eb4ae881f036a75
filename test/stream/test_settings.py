import pytest

from dcc_perception import DccError
from dcc_perception.stream.settings import Settings


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("device", 0, "0"),
        ("min_confidence", 1, 1.0),
        ("min_confidence", "0.5", 0.5),
        ("topics", "[/a, '/b']", ("/a", "/b")),
        ("classes", "", ()),
        ("up", [0, -1, 0], (0.0, -1.0, 0.0)),
        ("up", "0 -1 0", (0.0, -1.0, 0.0)),
        ("background_ids", 255, (255,)),
        ("background_ids", "none", ()),
        ("autostart", "False", False),
    ],
)
def test_a_value_is_taken_as_it_was_meant(name, given, meant):
    value = getattr(Settings().updated({name: given}), name)
    assert value == meant and type(value) is type(meant)


@pytest.mark.parametrize(
    "values",
    [
        {"min_confidence": 2},
        {"scale": "nan"},
        {"threads": 1.5},
        {"up": "0,0,0"},
        {"up": "0,0,1", "imu_topic": "imu"},
    ],
)
def test_a_bad_value_is_refused_by_name(values):
    with pytest.raises(DccError, match=next(iter(values))):
        Settings().updated(values)


def test_replay_takes_every_parameter_that_is_not_the_live_nodes_alone():
    from dcc_perception.cli.bag_run import NodeOptions

    live_only = {"autostart", "max_latency", "reliability", "view_frame"}
    live_only |= {"gripper_joints", "gripper_travel", "gripper_tcp"}
    options = {*NodeOptions.__dataclass_fields__, "topics", "classes"}
    assert Settings.__dataclass_fields__.keys() - options == live_only
