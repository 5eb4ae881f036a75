"""Log lines that do not flood."""

from collections import OrderedDict
from math import inf
from threading import Lock
from time import monotonic
from typing import Any

from dcc_perception.errors import problem_kind

_QUIET_SECONDS = 10.0
MAX_LINES = 10  # in that time


class Throttled:
    """Each distinct problem is logged at once, then at most every ten seconds; a flood of them is counted."""

    def __init__(self, logger: Any) -> None:
        self._logger, self._lock = logger, Lock()
        self._said: OrderedDict[str, float] = OrderedDict()
        self._withheld = 0
        self.latest = -inf, ""  # when it was, and what; logged or not

    def warning(self, text: str) -> None:
        line = " ".join(text.split())
        kind, now = problem_kind(line), monotonic()
        with self._lock:
            self.latest = now, line
            while self._said and now - next(iter(self._said.values())) >= _QUIET_SECONDS:
                self._said.popitem(last=False)
            if kind in self._said:
                return
            if len(self._said) >= MAX_LINES:
                self._withheld += 1
                return
            self._said[kind] = now
            withheld, self._withheld = self._withheld, 0
        self._logger.warning(line + (f" ({withheld:,} other warnings were left out)" if withheld else ""))
