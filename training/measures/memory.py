"""A process's resident memory."""

import re
from pathlib import Path


def megabytes(pid: int, *, peak: bool = False) -> int:
    """Look for a leak in the present figure: the peak hides whatever stays under an earlier one."""
    status = Path(f"/proc/{pid}/status").read_text()
    [kibibytes] = re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)
    return round(int(kibibytes) * 1024 / 1e6)
