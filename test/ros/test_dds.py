from pathlib import Path
from xml.etree import ElementTree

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


@pytest.mark.parametrize(
    ("user", "large_buffers", "shares_memory"), [(0, False, False), (0, True, False), (1000, False, True)]
)
def test_root_never_writes_to_shared_memory_which_other_users_cannot_read(
    monkeypatch, user, large_buffers, shares_memory
):
    monkeypatch.setattr(dds, "has_large_udp_buffers", lambda: large_buffers)
    monkeypatch.setattr(dds.os, "geteuid", lambda: user)
    [path] = {*dds.profile_variables({"ROS_DISTRO": "jazzy"}).values()}
    profile = ElementTree.parse(path)
    built_in = profile.findtext(".//{*}useBuiltinTransports") != "false"
    assert (built_in or "SHM" in [kind.text for kind in profile.findall(".//{*}type")]) == shares_memory
