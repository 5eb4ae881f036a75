"""SigLIP in torch. On a CPU it runs only as `python -m`, in a process that gives its memory back."""

import json
import logging
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers

from dcc_perception.arrays import Floats

_OPSET, _NICENESS = 20, 10


class Eye(torch.nn.Module):
    """The vision half."""

    def __init__(self, folder: Path, **options: Any) -> None:
        super().__init__()
        model = transformers.SiglipModel.from_pretrained(folder, use_safetensors=True, **options)
        self.vision, sizes = model.vision_model, model.vision_model.config
        sharpness = float(model.logit_scale.detach().exp())
        self.notes = {
            "sharpness": str(sharpness),
            "side": str(sizes.image_size),
            "width": str(sizes.hidden_size),
        }
        self.eval()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.vision(pixels).pooler_output


class CudaEye:
    def __init__(self, folder: Path, device: str) -> None:
        self._eye, self._device = Eye(folder).to(device, torch.float16), device
        self.notes = self._eye.notes

    @torch.inference_mode()
    def __call__(self, inputs: dict[str, Floats]) -> dict[str, Floats]:
        pixels = torch.from_numpy(inputs["pixels"]).to(self._device, torch.float16)
        return {"vector": self._eye(pixels).float().cpu().numpy()}


def convert(folder: Path, out: Path) -> None:
    """The vision half, with weights of 8 bits. Seven are used, or a CPU without VNNI would overflow."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    eye = Eye(folder, attn_implementation="eager")
    side = int(eye.notes["side"])
    with TemporaryDirectory() as scratch:
        exact = str(Path(scratch, "eye.onnx"))
        names: dict[str, Any] = {"input_names": ["pixels"], "output_names": ["vector"]}
        torch.onnx.export(
            eye, (torch.zeros(1, 3, side, side),), exact, opset_version=_OPSET, dynamo=True, **names
        )
        graph = onnx.load(exact)
    del graph.graph.value_info[:]  # The quantiser transposes some weights, and then trips over these.
    onnx.helper.set_model_props(graph, eye.notes)
    quantize_dynamic(graph, out, ["MatMul"], per_channel=True, reduce_range=True)


@torch.inference_mode()
def read(folder: Path, out: Path) -> None:
    """The phrases on standard input. One at a time, so that a vector never depends on its company."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    reader = transformers.SiglipModel.from_pretrained(folder, use_safetensors=True).text_model.float()
    padding = {"padding": "max_length", "max_length": reader.config.max_position_embeddings}
    tokens = [
        tokenizer(text.lower(), truncation=True, **padding)["input_ids"] for text in json.load(sys.stdin)
    ]
    np.save(out, torch.cat([reader(torch.tensor([own])).pooler_output for own in tokens]).numpy())


if __name__ == "__main__":
    os.nice(_NICENESS)
    logging.disable(logging.WARNING)
    {"convert": convert, "read": read}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
