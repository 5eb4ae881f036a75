"""An open-vocabulary image model: pictures and phrases in, unit vectors that can be compared out."""

from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from PIL.Image import Image, Resampling

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError

DEFAULT_IMAGE_MODEL = "google/siglip-base-patch16-224"
_FAMILY = "siglip"


class ImageTextModel:
    """`name` is a SigLIP model on the Hugging Face hub, or a folder that holds one."""

    def __init__(self, name: str, device: str) -> None:
        try:
            import transformers
        except ImportError as error:
            raise DccError(
                f"appearance needs {error.name}: pip install 'dcc_perception[appearance]'"
            ) from error
        self._device, self._dtype = device, _quickest_type(device)
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()
        try:
            self._tokenizer, model = _find(name)
        except Exception as error:  # The hub, the files and the tokenizer each fail in their own way.
            reason = str(error).strip().partition("\n")[0]
            raise DccError(
                f"cannot load the image model {name}: {reason} "
                "(appearance_model is a name on the Hugging Face hub, or a folder)"
            ) from error
        finally:
            transformers.logging.set_verbosity(verbosity)
        self.sharpness = float(model.logit_scale.detach().exp())  # log-odds for each unit of likeness
        self._side = model.config.vision_config.image_size
        self._tokens = model.config.text_config.max_position_embeddings
        self._eye, self._reader = model.vision_model.to(device, self._dtype), model.text_model
        self._reading, self.width = Lock(), self._reader.head.out_features
        # It changes with the weights, under any name.
        self.fingerprint = self._reader.head.weight.detach().numpy().tobytes() + str(self._dtype).encode()

    @torch.inference_mode()
    def see(self, picture: Image) -> Floats:
        pixels = np.array(picture.resize((self._side, self._side), Resampling.BICUBIC))
        batch = (torch.from_numpy(pixels).permute(2, 0, 1)[None] / 127.5 - 1).to(self._device, self._dtype)
        return _unit(self._eye(batch).pooler_output)

    def read(self, phrase: str) -> Floats:
        """One at a time, so that a phrase's vector never depends on its company."""
        with self._reading:
            self._reader.to(self._device, self._dtype)
            tokens = self._tokenizer(
                phrase.lower(), padding="max_length", max_length=self._tokens, truncation=True
            )
        with torch.inference_mode():
            return _unit(self._reader(torch.tensor([tokens["input_ids"]], device=self._device)).pooler_output)


def _find(name: str) -> tuple[Any, Any]:
    """The tokenizer and the model. The hub is asked last, since it may be out of reach."""
    from huggingface_hub import try_to_load_from_cache

    if (folder := Path(name).expanduser()).is_dir():
        return _load(str(folder))
    # By its folder: given a name, the hub's client goes online even with `local_files_only`.
    if isinstance(config := try_to_load_from_cache(name, "config.json"), str):
        with suppress(Exception):  # The download may have been cut short.
            return _load(str(Path(config).parent))
    return _load(name)


def _load(source: str) -> tuple[Any, Any]:
    import transformers

    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    if config.model_type != _FAMILY:
        raise DccError(f"it is a {config.model_type} model, and only SigLIP's are supported")
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    return tokenizer, transformers.SiglipModel.from_pretrained(source, use_safetensors=True)


def keep_to_one_thread() -> None:
    """For the calling thread. torch's own pool would take every core from the geometry."""
    torch.set_num_threads(1)


def _quickest_type(device: str) -> torch.dtype:
    if device != "cpu":
        return torch.float16
    # A processor that has to emulate bfloat16 is many times slower in it.
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32


def _unit(batch: torch.Tensor) -> Floats:
    return torch.nn.functional.normalize(batch[0].float(), dim=0).cpu().numpy()
