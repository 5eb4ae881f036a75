"""Names the objects in a depth camera's frames and labels their parts, by DeCompositional Consensus."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dcc_perception.errors import DccError

if TYPE_CHECKING:
    from dcc_perception.perception import Perception
    from dcc_perception.recognizer import Recognizer

__all__ = ["DccError", "Perception", "Recognizer"]


def __getattr__(name: str) -> Any:
    # The launch file and `dcc --help` should not pay for importing these.
    if name in __all__:
        return getattr(import_module(f"{__name__}.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
