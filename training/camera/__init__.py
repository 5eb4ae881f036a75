"""A simulated depth camera and segmenter, with the faults of real ones."""

from training.camera.scanner import Camera, Scan, sample_surface
from training.camera.sight import BACKGROUND

__all__ = ["BACKGROUND", "Camera", "Scan", "sample_surface"]
