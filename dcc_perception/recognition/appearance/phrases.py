"""Each phrase's vector, kept on disk: reading a prior's hundred phrases takes the model many seconds."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing

if TYPE_CHECKING:
    from dcc_perception.model.image_text import ImageTextModel

# An object is a few dozen pixels across in a depth camera's picture, and the model does best when told so.
_TEMPLATE = "a low resolution photo of {}."
_ROUNDING = 1e-5  # in a unit vector's squared length


class Phrases:
    def __init__(self, model: "ImageTextModel") -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
        self._model, self._folder = (
            model,
            home / "dcc_perception" / sha256(model.fingerprint).hexdigest()[:16],
        )

    def vector(self, phrase: str) -> Floats:
        text = _TEMPLATE.format(phrase)
        path = self._folder / f"{sha256(text.encode()).hexdigest()[:24]}.npy"
        with suppress(Exception):  # A damaged file fails in a dozen ways.
            kept = np.load(path)
            if kept.shape == (self._model.width,) and abs(np.square(kept, dtype=float).sum() - 1) < _ROUNDING:
                return kept
        vector = self._model.read(text)
        # With nowhere to write, the next start is only slower.
        with suppress(OSError, DccError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with whole_or_nothing(path) as draft:
                np.save(draft, vector)
        return vector
