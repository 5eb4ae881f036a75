"""Labels a room from a list of names: `python -m training.scenes.label MODEL ROOM --classes wall,floor,sofa`.

ROOM is a cloud file in metres, with z up. A name that the model never trained on is learnt from its word.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from dcc_perception.arrays import Ints
from dcc_perception.errors import DccError
from dcc_perception.files import check_output, new_file, refuse_existing
from dcc_perception.geometry.points import MIN_POINTS, valid_rows
from dcc_perception.geometry.vectors import UP
from dcc_perception.inputs.cloud_files import WRITABLE, read_coloured_cloud, write_cloud
from dcc_perception.model.device import choose_device
from dcc_perception.outputs.palette import distinct_colours
from dcc_perception.outputs.pictures import panel
from dcc_perception.recognition.prior.fields import identifier
from training import command
from training.scenes.blocks import thinned
from training.scenes.classifier import probabilities, stacked, train_heads
from training.scenes.model_file import SceneModel, load_scene_model
from training.scenes.readers import Scene, read_compact
from training.synthesis.generator import Block
from training.synthesis.words import embed

MAX_CLASSES, MAX_METRES = 200, 400.0
_MAX_BATCHES = 2000
_IGNORED = -100  # by cross-entropy


def label(
    model: Path,
    room: Path,
    /,
    classes: str,
    out: Path | None = None,
    words: str | None = None,
    device: str = "auto",
) -> None:
    """
    Args:
        classes: Names, separated by commas.
        out: The coloured cloud, .ply or .pcd; its picture goes beside it. By default ROOM_labelled.ply, here.
        words: Where the model's word vectors are now, if they have moved.
    """
    out = out or Path(f"{room.stem}_labelled.ply")
    check_output(out, *WRITABLE)
    refuse_existing(out, out.with_suffix(".png"))
    names = list(dict.fromkeys(identifier(name) for name in re.split("[,;\n]", classes) if name.strip()))
    if not 2 <= len(names) <= MAX_CLASSES:
        raise DccError(f"--classes needs 2 to {MAX_CLASSES} names, separated by commas")
    trained = load_scene_model(model, torch.device(choose_device(device)))
    scene = _read_room(room, needs_colour=trained.network.settings.colour)
    labels = label_scene(trained, scene, names, words or trained.notes.words)

    colours = distinct_colours(len(names))
    write_cloud(out, scene.points, colours[labels])
    # The ceiling and the nearest walls would hide the rest.
    below = scene.points[:, 2] < np.percentile(scene.points[:, 2], 99) - 0.12
    shown = below if below.mean() > 0.5 else slice(None)
    picture = panel(
        scene.points[shown], labels[shown], names, [room.name], UP, from_above=True, colours=colours
    )
    with new_file(out.with_suffix(".png")) as draft:
        picture.save(draft)
    for name, count in zip(names, np.bincount(labels, minlength=len(names)), strict=True):
        print(f"{name:20} {count:>10,}")
    print(f"Saved {out} and {out.with_suffix('.png')}")


def _read_room(path: Path, *, needs_colour: bool) -> Scene:
    if path.suffix.lower() == ".npz":
        return read_compact(path)
    points, colours = read_coloured_cloud(path)
    if needs_colour and colours is None:
        raise DccError(f"{path}: has no colours, and this model needs them; train one with --no-colour")
    valid = valid_rows(points)
    if valid.sum() < MIN_POINTS or not 0.5 < np.ptp(points[valid], axis=0).max() < MAX_METRES:
        raise DccError(f"{path}: expected a scene in metres, from 0.5 to {MAX_METRES:g} across")
    return Scene(points[valid], None if colours is None else colours[valid], np.zeros(valid.sum(), np.int8))


def label_scene(model: SceneModel, scene: Scene, names: list[str], words: str) -> Ints:
    """Each point's row in `names`."""
    settings = model.network.settings
    known = [identifier(name) for name in model.notes.classes]
    seen = {known[row] for row in model.labels.unique().tolist()}
    unseen = [row for row, name in enumerate(names) if name not in seen]
    vectors = dict(zip(known, model.vectors, strict=True))
    if new := [name for name in names if name not in vectors]:
        check, *rest = torch.from_numpy(embed([known[0], *new], words)).to(model.vectors.device)
        if check.shape != model.vectors[0].shape or not torch.allclose(check, model.vectors[0], atol=0.01):
            raise DccError(f"{words}: not the word vectors that the model trained with, {model.notes.words}")
        vectors |= zip(new, rest, strict=True)

    torch.manual_seed(0)
    renumbered = model.labels.new_tensor([names.index(name) if name in names else _IGNORED for name in known])
    blocks = [Block(*pair) for pair in zip(model.features, renumbered[model.labels], strict=True)]
    blocks = blocks if unseen else [block for block in blocks if block.labels.max() >= 0]
    brief = replace(settings, batches=min(settings.batches, _MAX_BATCHES))
    table = torch.stack([vectors[name] for name in names])
    [head] = train_heads(blocks, model.generator, table, unseen, brief, [model.notes.beta])
    sparse, row_of = thinned(scene, settings)
    chances = probabilities(head, model.network.describe(sparse))
    return stacked(chances, unseen, model.notes.epsilon).cpu().numpy()[row_of]


if __name__ == "__main__":
    command.run(label, __doc__)
