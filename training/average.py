"""Averages a run and those that carried on from it: `python -m training.average A B --out C`.

Each run learns some of the simulated camera's quirks by heart, and their mean does better on real scans.
Calibrate it afterwards.
"""

from pathlib import Path

import torch

from dcc_perception.errors import DccError
from dcc_perception.files import check_output
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.model.weights import read_provenance
from training import command
from training.export import exporting


def average(models: list[Path], /, out: Path) -> None:
    check_output(out)
    networks = [load_model(path) for path in models]
    if len(networks) < 2 or any(each.architecture != networks[0].architecture for each in networks):
        raise DccError("give two or more models of one architecture, each started from the one before")
    states = [each.state_dict() for each in networks]
    mean = {name: torch.stack([state[name] for state in states]).double().mean(0) for name in states[0]}
    networks[0].load_state_dict(mean)
    runs = [read_provenance(path) for path in models]
    classes = [*dict.fromkeys(name for run in runs for name in run.get("classes", ()))]
    save_model(networks[0], out, runs[-1] | {"classes": classes, "averaged_with": runs[:-1]})


if __name__ == "__main__":
    command.run(exporting(average), __doc__)
