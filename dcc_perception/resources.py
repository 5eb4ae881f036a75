"""Finds the files that ship with the package."""

from pathlib import Path

from dcc_perception.errors import DccError

DEFAULT_MODEL = "models/default.safetensors"
DEFAULT_PRIOR = "config/part_prior.yaml"
DEMO_SCENE = "config/demo_scene.npz"


def shipped(relative: str) -> Path:
    """A file in the checkout, or in the `share` folder where pip and colcon install it."""
    package = Path(__file__).resolve().parent
    roots = [package.parent, *(prefix / "share" / package.name for prefix in package.parents)]
    for root in roots:
        if (root / relative).is_file():
            return root / relative
    raise DccError(f"{relative} is missing from this installation; reinstall dcc_perception")
