"""`dcc_launch_plan`, which answers the launch file from the Python that the package was built with.

`dcc_launch_plan arguments` describes the launch arguments. `dcc_launch_plan processes` reads their values
from standard input, and says what to start. Both sides speak JSON.
"""

import json
import sys
from dataclasses import asdict

from dcc_perception.errors import DccError


def main() -> None:
    try:
        from dcc_perception.ros.launch_plan import ARGUMENTS, check_installed, plan

        if sys.argv[1:] == ["arguments"]:
            print(json.dumps(ARGUMENTS))
        elif sys.argv[1:] == ["processes"]:
            processes = plan(json.load(sys.stdin))
            check_installed(processes)
            print(json.dumps([asdict(each) | {"location": each.location()} for each in processes]))
        else:
            sys.exit(__doc__)
    except DccError as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        cure = "build with the Python that has requirements.txt installed; docs/install.md has the steps"
        sys.exit(f"{sys.executable} cannot import {error.name}: {cure}")
