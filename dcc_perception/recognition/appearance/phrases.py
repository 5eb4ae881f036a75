"""Each phrase's vector, kept on disk: reading a prior's hundred phrases takes the model many seconds."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.model.image_text import ImageTextModel, keep

# An object is a few dozen pixels across in a depth camera's picture, and the model does best when told so.
_TEMPLATE = "a low resolution photo of {}."
_ROUNDING = 1e-5  # in a unit vector's squared length


def vectors_of(model: ImageTextModel, phrases: Sequence[str]) -> Floats:
    texts = [_TEMPLATE.format(phrase) for phrase in phrases]
    paths = {text: model.cache / f"{sha256(text.encode()).hexdigest()[:24]}.npy" for text in texts}
    vectors = {text: _kept(path, model.width) for text, path in paths.items()}
    if missing := [text for text, vector in vectors.items() if vector is None]:
        for text, vector in zip(missing, model.read(missing), strict=True):
            vectors[text] = vector
            keep(paths[text], partial(np.save, arr=vector))
    return np.array([vectors[text] for text in texts])


def _kept(path: Path, width: int) -> Floats | None:
    with suppress(Exception):  # A damaged file fails in a dozen ways.
        vector = np.load(path)
        if vector.shape == (width,) and abs(np.square(vector, dtype=float).sum() - 1) < _ROUNDING:
            return vector
    return None
