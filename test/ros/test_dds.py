from pathlib import Path

import pytest

from dcc_perception.ros import dds


@pytest.mark.parametrize(
    ("environment", "profiles"),
    [
        ({"ROS_DISTRO": "humble"}, {"fastdds_udp.xml"}),
        ({"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}, {"fastdds_shm.xml"}),
        ({"ROS_DISTRO": "jazzy", "ROS_LOCALHOST_ONLY": "1"}, {"fastdds_udp.xml"}),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}, set()),
        ({"FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA"}, set()),
    ],
)
def test_the_profile_never_undoes_the_users_own_network_settings(monkeypatch, environment, profiles):
    monkeypatch.setattr(dds, "has_large_udp_buffers", lambda: True)
    assert {Path(path).name for path in dds.profile_variables(environment).values()} == profiles
