"""Names an object from its points and labels its parts, by DeCompositional Consensus."""

from typing import TYPE_CHECKING, Any

from dcc_perception.errors import DccError

if TYPE_CHECKING:
    from dcc_perception.recognition.recognizer import Recognizer

__all__ = ["DccError", "Recognizer"]


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which the helper nodes and `dcc --help` should not pay.
    if name == "Recognizer":
        from dcc_perception.recognition.recognizer import Recognizer

        return Recognizer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
