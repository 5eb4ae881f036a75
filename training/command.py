"""What the training commands share."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import tyro

from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing
from training import processes

# Marks a group of options whose names need no prefix.
Flat = tyro.conf.arg(name="")


def run(function: Callable[..., object], description: str | None) -> None:
    try:
        tyro.cli(function, description=description)
    except DccError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename or 'output'}: {error.strerror or error}")
    except KeyboardInterrupt:
        sys.exit(130)


def real_data() -> Path | None:
    return Path(os.environ["DCC_DATA"]) if os.environ.get("DCC_DATA") else None


def claim(out: Path, settings: dict[str, object]) -> None:
    """A folder resumes only the run that started it, or old results would pass for new ones."""
    path = out / "settings.json"
    with processes.first_goes_first():
        if not path.exists():
            out.mkdir(parents=True, exist_ok=True)
            with whole_or_nothing(path) as draft:
                draft.write_text(json.dumps(settings))
    claimed = json.loads(path.read_bytes())
    if changed := [name for name in claimed | settings if claimed.get(name) != settings.get(name)]:
        raise DccError(f"{out} holds a run with other settings ({', '.join(changed)}); choose another --out")


def digest(*contents: bytes) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]


def markdown(title: str, rows: Sequence[Sequence[str]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
