"""What the node counts and times, for diagnostics."""

from collections import Counter, deque
from threading import Lock

import numpy as np

# Every received message ends as one of the next four.
COUNTERS = ["received", "answered", "dropped messages", "malformed", "failed"]
COUNTERS += ["objects", "frames", "dropped frames", "frames without gravity", "lost by the middleware"]
LOSSES = ("dropped messages", "malformed", "failed", "lost by the middleware")
_WINDOW_SECONDS = 5.0


class Statistics:
    def __init__(self) -> None:
        self.counts = Counter(dict.fromkeys(COUNTERS, 0))
        self._recent: deque[tuple[float, dict[str, float]]] = deque(maxlen=5000)
        self._lock = Lock()

    def record(self, now: float, stages: dict[str, float]) -> None:
        with self._lock:
            self.counts["answered"] += 1
            self._recent.append((now, stages))

    def timings(self, now: float) -> dict[str, str]:
        """The rate, and each stage's median and 99th percentile, over the last five seconds."""
        with self._lock:
            while self._recent and now - self._recent[0][0] > _WINDOW_SECONDS:
                self._recent.popleft()
            rows = [stages for _, stages in self._recent]
        figures = {"messages a second": f"{len(rows) / _WINDOW_SECONDS:.1f}"}
        for stage in rows[0] if rows else ():
            milliseconds = [1e3 * row[stage] for row in rows]
            for rank in (50, 99):
                figures[f"{stage} p{rank} (ms)"] = f"{np.percentile(milliseconds, rank):.1f}"
        return figures
