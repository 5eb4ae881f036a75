"""Tells the layouts of part-labelled data apart."""

from pathlib import Path

from dcc_perception.geometry.vectors import UP
from training.datasets.own import open_own
from training.datasets.partnet import open_c_partnet, open_partnet
from training.datasets.shapes import LabelledSet


def open_dataset(folder: Path) -> LabelledSet:
    if (folder / "shape_names.txt").is_file():
        return open_c_partnet(folder)
    for root in (folder, folder / "sem_seg_h5"):
        if any(root.glob("*-[123]/*.h5")):
            return open_partnet(root)
    return open_own(folder, UP)
