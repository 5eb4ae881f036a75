"""A floor under the shipped model, so that no change loses real scans unnoticed."""

from dcc_perception.evaluation.metrics import class_mean
from training.datasets.real import read_scans

CLASSES = ("mug", "bowl", "can", "bottle", "box")
FLOOR = 0.78


def test_the_tune_scans_are_named(recognizer, real_data):
    scans = [scan for scan in read_scans(real_data / "scans", "tune") if scan.expected in CLASSES]
    labels = [recognizer.recognize(scan.points, scan.up, scan.viewpoint).label for scan in scans]
    # A mug may hide its handle.
    right = [
        scan.expected == {"cup": "mug"}.get(label, label) for scan, label in zip(scans, labels, strict=True)
    ]
    accuracy = class_mean(right, [scan.expected for scan in scans])
    assert accuracy.value >= FLOOR, str(accuracy)
