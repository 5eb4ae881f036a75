import numpy as np
import pytest

from training.scenes.benchmarks import S3DIS


def write_room(folder):
    """Six metres of floor and wall, with a door and a sofa at one end."""
    rng = np.random.default_rng(0)
    boxes = {
        "floor_1": ((0, 0, 0), (6, 2, 0), 900),
        "wall_1": ((0, 2, 0), (6, 2, 2.5), 900),
        "door_1": ((5, 0, 0), (6, 0, 2), 150),
        "sofa_1": ((5, 1, 0), (6, 2, 0.5), 150),
        "stairs_1": ((0, 0, 0), (0.3, 0.3, 0.3), 50),
    }
    (folder / "Annotations").mkdir(parents=True)
    for shade, (name, (low, high, count)) in enumerate(boxes.items()):
        rows = np.c_[rng.uniform(low, high, (count, 3)), np.full((count, 3), 50 * shade)]
        np.savetxt(folder / "Annotations" / f"{name}.txt", rows, "%.3f")


@pytest.fixture(scope="session")
def s3dis(tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / "s3dis"
    for room in ("Area_1/office_1", "Area_2/office_1", "Area_2/office_2"):
        write_room(root / room)
    names = [*S3DIS.classes, "couch"]
    np.savez(root.parent / "word_vectors.npz", names=names, vectors=np.eye(len(names)))
    return root
