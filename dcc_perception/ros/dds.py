"""Sets Fast DDS up to carry camera-sized clouds."""

import os
from collections.abc import Mapping
from pathlib import Path

from dcc_perception.resources import shipped

_OLD_VARIABLE, _NEW_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_LARGE_BUFFER = 4 * 2**20


def has_large_udp_buffers() -> bool:
    limit = Path("/proc/sys/net/core/rmem_max")
    return limit.exists() and int(limit.read_text()) >= _LARGE_BUFFER


def profile_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """What to add to the environment: nothing, where the user has set the transports up."""
    if any(name in environment for name in (_OLD_VARIABLE, _NEW_VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS")):
        return {}
    distro = environment.get("ROS_DISTRO", "")  # Their names are in alphabetical order.
    # Humble keeps to this machine by restricting its own UDP transport, and would not restrict ours.
    confined = environment.get("ROS_LOCALHOST_ONLY") == "1" and distro < "jazzy"
    # No other user can read what root, as in a container, writes to shared memory.
    over_udp = (has_large_udp_buffers() or os.geteuid() == 0) and not confined
    profile = shipped(f"config/fastdds_{'udp' if over_udp else 'shm'}.xml")
    # Kilted warns of the old name.
    names = [_NEW_VARIABLE] if distro >= "kilted" else [_OLD_VARIABLE, _NEW_VARIABLE]
    return dict.fromkeys(names, str(profile))
