"""Cuts training examples from stored views, and works out what the network should say of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats, Ints, Mask
from dcc_perception.segmentation.features import features_of
from training.segmenter.store import DEPTH_UNIT
from training.worlds import Kind

VOTERS = 768
_WITHOUT_COLOUR, _ON_AN_OBJECT, _CLIPPED = 0.25, 0.8, 0.2  # shares of the crops
_IN_A_HOLE = 0.3  # the weight of a pixel with no depth
_ON_AN_AGENT = 1.5  # and of one on a person or a robot, which must not be picked
_ON_AN_OFFSHOOT = 5.0  # the odds of a voter on a handle or a stem, which must stay with its object
_TYPICAL_AREA = 1500  # pixels


class Crop(NamedTuple):
    depth: Floats
    intrinsics: Floats
    colour: Floats | None = None


class Example(NamedTuple):
    pixels: Floats
    context: Floats
    kind: Ints  # [rows, columns]
    border: Floats  # [rows, columns], 1 on an object within reach of another
    weight: Floats  # [rows, columns]: more on and around small objects
    # The rest are of VOTERS pixels on objects, of which small objects have more than their share.
    cell: Ints  # into the flattened cues
    place: Floats  # [VOTERS, 3]: column, row and range
    centre: Floats  # [VOTERS, 3], of what shows of its object
    radius: Floats
    instance: Ints  # 0 throughout if the crop shows no object


def draw_batch(
    records: Sequence[np.void], count: int, size: tuple[int, int], rng: np.random.Generator, step: int = 1
) -> Example:
    """A `step` over 1 leaves pixels out, as a small camera or a thinned cloud does."""
    rows = rng.integers(len(records), size=count)
    examples = [example_of(*draw_crop(records[row], size, step, rng), rng) for row in rows]
    return Example(*map(np.stack, zip(*examples, strict=True)))


def draw_crop(
    record: np.void, size: tuple[int, int], step: int, rng: np.random.Generator
) -> tuple[Crop, Ints]:
    """Perhaps mirrored, a little nearer or further, with no background, and in other colours or none."""
    depth, colour, label = (record[name][::step, ::step] for name in ("depth", "colour", "label"))
    intrinsics = record["K"] / np.array([[step], [step], [1]])
    room = np.subtract(label.shape, size)
    corner = rng.integers(room + 1)
    shown = [number for number in np.unique(label[::4, ::4]) if number >= Kind.OBJECT]
    shown += [Kind.AGENT] * (len(shown) // 3 + 1) * bool((label[::4, ::4] == Kind.AGENT).any())
    if shown and rng.random() < _ON_AN_OBJECT:
        on_object = np.argwhere(label[::4, ::4] == rng.choice(shown))
        corner = (rng.choice(on_object) * 4 - rng.uniform(0.2, 0.8, 2) * size).astype(int).clip(0, room)
    window = np.s_[corner[0] : corner[0] + size[0], corner[1] : corner[1] + size[1]]
    intrinsics[:2, 2] -= corner[::-1]
    depth, colour, label = depth[window], colour[window], label[window]
    if rng.random() < _CLIPPED and (things := depth[(label >= Kind.OBJECT) & (depth > 0)]).size:
        # As past a short range, or a table's edge. A tall thing then ends in nothing, as an arm does.
        limit = np.percentile(things[::7], 97) * rng.uniform(0.95, 1.3)
        depth = depth * ((depth < limit) | (label >= Kind.AGENT))
    if rng.random() < 0.5:
        depth, colour, label = depth[:, ::-1], colour[:, ::-1], label[:, ::-1]
        intrinsics[0, 2] = size[1] - 1 - intrinsics[0, 2]
    depth = depth * np.float32(DEPTH_UNIT * np.exp(rng.normal(0, 0.1)))
    return Crop(
        depth, intrinsics, None if rng.random() < _WITHOUT_COLOUR else _recoloured(colour, rng)
    ), label


def _recoloured(colour: Ints, rng: np.random.Generator) -> Floats:
    mix = np.eye(3)[rng.permutation(3) if rng.random() < 0.25 else slice(None)]
    mix = (1 / 3 + (mix - 1 / 3) * rng.uniform(0.5, 1.4)) * np.exp(
        rng.normal(0, 0.2) + rng.normal(0, 0.05, (3, 1))
    )
    planes = mix.astype(np.float32) @ colour.reshape(-1, 3).T.astype(np.float32) + float(rng.normal(0, 12))
    return planes.clip(0, 255).reshape(3, *colour.shape[:2]).transpose(1, 2, 0)


def example_of(crop: Crop, label: Ints, rng: np.random.Generator) -> Example:
    """The sides of `crop` are multiples of 16."""
    features, valid = features_of(*crop), crop.depth > 0
    instance = np.where(label >= Kind.OBJECT, label, 0)
    highest, lowest = _spread(instance), 255 - _spread(np.where(instance, 255 - instance, 0))
    border = (instance > 0) & (highest != lowest)

    areas = np.bincount(instance.ravel(), minlength=256)
    emphasis = np.sqrt(_TYPICAL_AREA / areas.clip(60)).clip(0.8, 5).astype(np.float32)
    emphasis[0] = 0.7
    weight = _spread(_spread(emphasis[instance])) * np.where(valid, np.float32(1), np.float32(_IN_A_HOLE))
    weight[label == Kind.AGENT] *= _ON_AN_AGENT
    offshoot = _offshoots(
        instance, (instance > 0) & (_spread(instance) == 255 - _spread(255 - instance)), areas
    )
    weight[_spread(offshoot)] *= _ON_AN_OFFSHOOT**0.5

    at = np.flatnonzero(instance * valid)
    at, owner = (at, instance.take(at)) if len(at) else (np.zeros(1, int), np.zeros(1, np.uint8))
    rows, columns = np.divmod(at, label.shape[1])
    places = np.array([columns, rows, features.ranges.take(at)])
    sizes = np.bincount(owner).clip(1)
    centres = np.array([np.bincount(owner, axis) for axis in places]) / sizes
    radii = np.sqrt(np.bincount(owner, np.square(places[:2] - centres[:2, owner]).sum(axis=0)) / sizes)
    odds = sizes.clip(60)[owner] ** -0.6 * np.where(offshoot.take(at), _ON_AN_OFFSHOOT, 1)
    chosen = rng.choice(len(at), VOTERS, p=odds / odds.sum())
    return Example(
        features.pixels,
        features.context,
        np.minimum(label, Kind.OBJECT).astype(np.uint8),
        border.astype(np.float32),
        weight,
        rows[chosen] // 2 * (label.shape[1] // 2) + columns[chosen] // 2,
        places.T[chosen].astype(np.float32),
        centres.T[owner[chosen]].astype(np.float32),
        radii[owner[chosen]].astype(np.float32),
        owner[chosen],
    )


def _offshoots(instance: Ints, inner: Mask, areas: Ints) -> Mask:
    """The thin parts of objects that are mostly stout. `inner` is a pixel in from each outline."""
    stout = ~_spread(_spread(~inner))
    for _ in range(4):
        stout = _spread(stout)
    thin = (instance > 0) & ~stout
    return thin & (np.bincount(instance[thin], minlength=len(areas)) < 0.5 * areas)[instance]


def _spread(image: NDArray[Any]) -> NDArray[Any]:
    """The greatest of each 3 by 3 pixels; scipy's filter is far slower."""
    wide = image.copy()
    for target, source in ((wide[:, 1:], image[:, :-1]), (wide[:, :-1], image[:, 1:])):
        np.maximum(target, source, out=target)
    both = wide.copy()
    for target, source in ((both[1:], wide[:-1]), (both[:-1], wide[1:])):
        np.maximum(target, source, out=target)
    return both
