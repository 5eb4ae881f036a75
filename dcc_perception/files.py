"""Writing files without losing any."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dcc_perception.errors import DccError


def check_output(path: Path | None, *endings: str) -> None:
    """Fails before the work rather than after it."""
    if path and endings and path.suffix.lower() not in endings:
        raise DccError(f"{path}: the name must end in {' or '.join(endings)}")
    if path and not path.parent.is_dir():
        raise DccError(f"{path}: {path.parent} is not a folder")


def refuse_existing(*paths: Path | None) -> None:
    for path in paths:
        if path and path.exists():
            raise DccError(f"{path} exists already; choose a new name")


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """A draft to write, which then takes the name: a killed process never leaves half a file."""
    draft = path.with_name(f"partial.{path.name}")
    yield draft
    draft.replace(path)
