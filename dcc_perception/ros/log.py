"""Log lines that do not flood."""

from collections import OrderedDict
from threading import Lock
from time import monotonic
from typing import Any

from dcc_perception.errors import problem_kind

_QUIET_SECONDS = 10.0
_REMEMBERED = 256


class Throttled:
    """Each distinct problem is logged at once, then at most every ten seconds."""

    def __init__(self, logger: Any) -> None:
        self._logger, self._lock = logger, Lock()
        self._said: OrderedDict[str, float] = OrderedDict()

    def warning(self, text: str) -> None:
        line = " ".join(text.split())
        kind, now = problem_kind(line), monotonic()
        with self._lock:
            if now - self._said.get(kind, -_QUIET_SECONDS) < _QUIET_SECONDS:
                return
            self._said[kind] = now
            if len(self._said) > _REMEMBERED:
                self._said.popitem(last=False)
        self._logger.warning(line)
