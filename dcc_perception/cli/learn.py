"""`dcc learn-part`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dcc_perception.cli import common
from dcc_perception.errors import DccError
from dcc_perception.files import check_output, refuse_existing
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.resources import DEFAULT_MODEL, shipped
from dcc_perception.synthesis.words import DEFAULT_WORDS, embed

MAX_NEW_PARTS = 8


def learn_part(
    names: Annotated[list[str], Argument(help="The new parts, such as spout.")],
    out: Annotated[Path, Option(help="Write the model to this new .safetensors file.")],
    description: Annotated[
        list[str] | None, Option(help="A few words for each part, in order.", show_default="its name")
    ] = None,
    words: Annotated[
        str, Option(help="A sentence-transformers model, or a file of word vectors.")
    ] = DEFAULT_WORDS,
    model: common.Model = None,
) -> None:
    """Add parts that the network never trained on, from their names alone, so that a prior can use them."""
    import torch

    from dcc_perception.model.networks.weights import load_memory, load_model, read_provenance, save_model
    from dcc_perception.model.workers import one_torch_thread
    from dcc_perception.synthesis.new_parts import remembered_parts, synthesise_parts, with_learnt_parts

    refuse_existing(out)
    check_output(out)
    source = model or shipped(DEFAULT_MODEL)
    parts = [identifier(name) for name in names]
    network = load_model(source)
    memory = load_memory(source)
    provenance = read_provenance(source)
    known, texts = network.architecture.part_names, description or names
    if memory is None:
        raise DccError(f"{source}: holds no features of its parts; finish its training, or calibrate it")
    for number, part in enumerate(parts):
        if not re.fullmatch(r"[^\W\d]\w{0,39}", part):
            raise DccError(
                f"{names[number]!r} cannot name a part; use up to 40 letters, digits and underscores"
            )
        if part in (*known, *parts[:number]):
            raise DccError(f"{part!r} is a part already")
    if len(texts) != len(parts):
        raise DccError("give one --description for each part, or none")
    learnt = provenance.get("learnt_parts", {}) | dict(zip(parts, texts, strict=True))
    if len(learnt) > MAX_NEW_PARTS:
        raise DccError(f"a model takes {MAX_NEW_PARTS} parts from words at most; fine-tune it for more")

    vectors = torch.from_numpy(embed([*(known[row] for row in remembered_parts(memory)), *texts], words))
    with one_torch_thread():
        examples = synthesise_parts(memory, vectors[: -len(parts)], vectors[-len(parts) :])
        wider = with_learnt_parts(network, memory, parts, examples)
    save_model(wider, out, provenance | {"learnt_parts": learnt}, memory)
    print(f"Saved {out}. Name {', '.join(parts)} in a prior, and give both as --prior and --model.")
