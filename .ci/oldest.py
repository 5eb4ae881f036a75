"""Prints pip constraints that hold each requirement at its lower bound."""

import re
import sys
from pathlib import Path

# The stated bounds are Ubuntu 22.04's. These are the first versions with wheels for Python 3.11.
_FIRST_WHEELS = {"numpy": "1.23.2", "scipy": "1.9.2", "PyYAML": "6.0"} if sys.version_info >= (3, 11) else {}

for line in (Path(__file__).parents[1] / "requirements-light.txt").read_text().splitlines():
    if bound := re.fullmatch(r"([\w.-]+)>=([\d.]+)[^;]*(;.*)?", line):
        print(f"{bound[1]}=={_FIRST_WHEELS.get(bound[1], bound[2])}{bound[3] or ''}")
