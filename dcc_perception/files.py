"""Reading files with errors that name them, and writing files without losing any."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from dcc_perception.errors import DccError, reason_of

MAX_BYTES = 2_000_000_000


@contextmanager
def reading(path: Path, problem: str = "cannot be read", max_bytes: int = MAX_BYTES) -> Iterator[None]:
    """Checks the file's size, and turns whatever its parser raises into a DccError."""
    try:
        if path.stat().st_size > max_bytes:
            raise DccError(f"{path}: larger than the limit of {max_bytes:,} bytes")
        yield
    except (DccError, ModuleNotFoundError):
        raise
    except Exception as error:  # Each library has its own types for a damaged file.
        if isinstance(error, OSError) and error.filename == str(path):
            raise DccError(f"{path}: cannot be read ({error.strerror})") from error
        raise DccError(f"{path}: {problem} ({reason_of(error)})") from error


def check_output(path: Path | None, *endings: str) -> None:
    """Fails before the work rather than after it."""
    if path and endings and path.suffix.lower() not in endings:
        raise DccError(f"{path}: the name must end in {' or '.join(endings)}")
    if path and not path.parent.is_dir():
        raise DccError(f"{path}: {path.parent} is not a folder")
    if path and not os.access(path.parent, os.W_OK):
        raise DccError(f"{path}: you may not write to {path.parent}")


def check_editable(path: Path) -> None:
    """A draft could replace a read-only file, and root may write to one, so the mode is asked too."""
    check_output(path)
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise DccError(f"{path} is read-only; make it writable, or choose another file")


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Waits for other processes' edits. The lock is the folder's, since a draft replaces the file."""
    check_editable(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def refuse_existing(*paths: Path | None) -> None:
    given = [path for path in paths if path]
    for path in given:
        if os.path.lexists(path):
            raise DccError(f"{path} exists already; choose a new name")
    if len({path.resolve() for path in given}) < len(given):
        raise DccError(f"two outputs have one name among {', '.join(map(str, given))}; give each its own")


def unused_name(path: Path) -> Path:
    """`demo.png`, or else `demo_2.png` and so on."""
    names = (path.with_stem(f"{path.stem}_{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """A draft to write, which then takes the name: neither a kill nor a full disk leaves half a file."""
    draft = path.with_name(f".partial.{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        # Under the name that the user gave. Not a DccError, which in a replay would only skip a message.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """As `whole_or_nothing`, but it never replaces a file."""
    with whole_or_nothing(path) as draft:
        yield draft
        refuse_existing(path)
