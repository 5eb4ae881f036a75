"""Turns names and short descriptions into vectors, from a file or a sentence-transformers model."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.inputs.text_tables import content_lines, is_comment, splitters

DEFAULT_WORDS = "sentence-transformers/all-MiniLM-L6-v2"
MAX_DIMENSIONS = 8192
_FILE_ENDINGS = (".npz", ".txt", ".vec", ".csv", ".tsv")


def embed(texts: Sequence[str], source: str = DEFAULT_WORDS) -> Floats:
    """One row a text. `source` is a file of word vectors, or a model's name or folder."""
    phrases = [_plain(text) for text in texts]
    path = Path(source).expanduser()
    if not all(phrases):
        raise DccError("a name is empty")
    if path.suffix.lower() not in _FILE_ENDINGS and not path.is_file():
        return _from_model(phrases, str(path) if path.is_dir() else source)
    wanted = {*phrases, *" ".join(phrases).split()}
    table = _read_npz(path) if path.suffix.lower() == ".npz" else _read_text(path, wanted)
    rows = []
    for phrase in phrases:
        words = [phrase] if phrase in table else phrase.split()
        for word in words:
            if word not in table:
                raise DccError(f"{path}: no vector for {word!r}; add one, or use a model as --words")
        rows.append(np.mean([table[word] for word in words], axis=0))
    if len({row.shape for row in rows}) > 1 or not all(np.isfinite(row).all() and row.any() for row in rows):
        raise DccError(f"{path}: the vectors must be equally long, finite and not zero")
    return np.array(rows, np.float32)


def _plain(text: str) -> str:
    return " ".join(re.split(r"[\s_-]+", text.lower())).strip()


def _from_model(phrases: list[str], name: str) -> Floats:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise DccError(
            "run `pip install sentence-transformers`, or give a file of vectors as --words"
        ) from error
    try:
        model = SentenceTransformer(name, device="cpu")
    except (OSError, ValueError) as error:
        reason = " ".join(str(error).split())[:160]
        raise DccError(f"cannot load the model {name!r} ({reason}); --words also takes a folder") from error
    return np.asarray(model.encode(phrases, normalize_embeddings=True, show_progress_bar=False))


def _read_npz(path: Path) -> dict[str, Floats]:
    """Every pair of arrays whose names end in `names` and `vectors`."""
    table: dict[str, Floats] = {}
    try:
        with np.load(path, allow_pickle=False) as file:
            for key in (key for key in file if key.endswith("names")):
                vectors = file[key.removesuffix("names") + "vectors"].astype(np.float32)
                table = dict(zip(map(_plain, file[key].astype(str)), vectors, strict=True)) | table
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise DccError(f"{path}: expected `names` as text, and `vectors` with one row a name") from error
    return table


def _read_text(path: Path, wanted: Collection[str]) -> dict[str, Floats]:
    """GloVe's and word2vec's text, or a spreadsheet: a name, and its numbers side by side."""
    table: dict[str, Floats] = {}
    for number, line in content_lines(path):
        if is_comment(line) or not any(word in wanted for word in re.findall(r"[^\W\d_]+\d*", line.lower())):
            continue
        ways = (split(line.lower()) for split in splitters())
        cells = next((cells for cells in ways if sum(map(_is_number, cells)) > 1), [])
        runs = [(numeric, list(run)) for numeric, run in groupby(cells, _is_number)]
        texts = [
            text for numeric, run in runs if not numeric for text in (" ".join(run), *run[:1], *run[-1:])
        ]
        spaced = not re.search(r"[\t;|,]", re.sub(r"\d,\d", "", line))
        name = next((name for name in map(_plain, texts[:1] if spaced else texts) if name in wanted), None)
        if name is None or name in table:
            continue
        numbers = max((run for numeric, run in runs if numeric), key=len)
        # A lone number apart from the rest is a row number; anything else means a broken cell.
        if len(numbers) > MAX_DIMENSIONS or sum(map(_is_number, cells)) - len(numbers) > _is_number(cells[0]):
            raise DccError(
                f"{path}:{number}: expected a name, and up to {MAX_DIMENSIONS} numbers side by side"
            )
        table[name] = np.array([cell.replace(",", ".") for cell in numbers], np.float32)
    return table


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?", cell))
