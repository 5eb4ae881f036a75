"""An open-vocabulary image model: pictures and phrases in, unit vectors that can be compared out."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

import numpy as np
from PIL.Image import Image, Resampling

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing
from dcc_perception.model.runners.onnx import Session

DEFAULT_IMAGE_MODEL = "google/siglip-base-patch16-224"
_FAMILY, _CONFIG = "siglip", "config.json"
_FILES = ("*.json", "*.model", "*.safetensors")


def keep(path: Path, write: Callable[[Path], object]) -> None:
    """In the cache. With nowhere to write, the next start is only slower."""
    with suppress(OSError, DccError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_or_nothing(path) as draft:
            write(draft)


class ImageTextModel:
    """`name` is a SigLIP model on the Hugging Face hub, or a folder that holds one."""

    def __init__(self, name: str, device: str) -> None:
        try:
            self._folder = _find(name)
            home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
            self.cache = home / "dcc_perception" / _fingerprint(self._folder)
            if device != "cpu":
                _need("transformers")
                from dcc_perception.model.siglip import CudaEye
            self._eye = self._converted() if device == "cpu" else CudaEye(self._folder, device)
        except _NotInstalledError:
            raise
        except Exception as error:  # The hub and the files each fail in their own way.
            reason = str(error).strip().partition("\n")[0]
            raise DccError(
                f"cannot load the image model {name}: {reason} "
                "(appearance_model is a name on the Hugging Face hub, or a folder)"
            ) from error
        self.sharpness = float(self._eye.notes["sharpness"])  # log-odds for each unit of likeness
        self._side, self.width = int(self._eye.notes["side"]), int(self._eye.notes["width"])

    def see(self, picture: Image) -> Floats:
        pixels = np.asarray(picture.resize((self._side, self._side), Resampling.BICUBIC), np.float32)
        return _unit(self._eye({"pixels": pixels.transpose(2, 0, 1)[None] / 127.5 - 1})["vector"])[0]

    def read(self, phrases: Sequence[str]) -> Floats:
        """Each call loads the text half anew, which takes seconds."""
        with TemporaryDirectory() as scratch:
            return _unit(np.load(self._made("read", Path(scratch, "vectors.npy"), phrases)))

    def _converted(self) -> Session:
        kept = self.cache / "eye.onnx"
        with suppress(DccError):
            return Session(kept, 1, fused=True)
        _need("onnxscript")
        with TemporaryDirectory() as scratch:
            made = self._made("convert", Path(scratch, kept.name))
            keep(kept, partial(copyfile, made))
            return Session(made, 1, fused=True)

    def _made(self, job: str, out: Path, phrases: Sequence[str] = ()) -> Path:
        _need("torch", "transformers")
        run = subprocess.run(
            [sys.executable, "-m", "dcc_perception.model.siglip", job, self._folder, out],
            input=json.dumps(phrases),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
        )
        if run.returncode:
            reason = run.stderr.strip().rpartition("\n")[2] if run.returncode > 0 else "killed; it needs 3 GB"
            raise DccError(f"the image model's `{job}` failed: {reason}")
        return out


class _NotInstalledError(DccError):
    pass


def _need(*packages: str) -> None:
    if missing := [name for name in packages if not find_spec(name)]:
        raise _NotInstalledError(
            f"appearance needs {missing[0]}: pip install '.[appearance]' in the checkout"
        )


def _find(name: str) -> Path:
    """The hub is asked last, since it may be out of reach."""
    if (folder := Path(name).expanduser()).is_dir():
        return _checked(folder / _CONFIG)
    _need("huggingface_hub")
    import huggingface_hub as hub

    config = hub.try_to_load_from_cache(name, _CONFIG)
    # A download may have been cut short.
    if isinstance(config, str) and all(
        any(Path(config).parent.glob(kind)) for kind in (*_FILES, "tokenizer*")
    ):
        return _checked(Path(config))
    _checked(Path(hub.hf_hub_download(name, _CONFIG)))
    return Path(hub.snapshot_download(name, allow_patterns=[*_FILES]))


def _checked(config: Path) -> Path:
    if (family := json.loads(config.read_bytes()).get("model_type")) != _FAMILY:
        raise DccError(f"it is a {family} model, and only SigLIP's are supported")
    return config.parent


def _fingerprint(folder: Path) -> str:
    """It changes with the weights, under any name. Reading them all would take seconds."""
    files = [path.stat() for path in sorted(folder.glob("*.safetensors"))]
    return sha256(repr([(each.st_size, each.st_mtime_ns) for each in files]).encode()).hexdigest()[:16]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
