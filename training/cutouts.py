"""Objects as scenes deliver them: leaning, upturned, half hidden, and cut out by a mask or the segmenter."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import ndimage

from dcc_perception.arrays import Ints, Mask
from dcc_perception.camera import DepthImage
from dcc_perception.recognition.prior import load_prior
from dcc_perception.segmentation.tabletop import segment_depth
from training.camera import BACKGROUND
from training.clouds import Row, facts_of, related, sampled_row
from training.objects import FRAGMENT, INVENTED, SURFACE, invented_name
from training.shapes.mesh import box
from training.shapes.shape import PARTS, Dice, Shape
from training.worlds import Kind, View, generate_world, views_of
from training.worlds.things import BLANK

_SIZE, _VIEWS = (360, 480), 2
_ARRANGEMENTS = {"spaced": 3, "strewn": 2, "crowded": 4, "stacked": 4, "piled": 4, "packed": 1, "apart": 1}
_MIN_POINTS = 120
_MASKED, _SEGMENTED = 0.7, 0.8  # how often each kind of cut-out is kept
_HELD, _SECOND = 0.5, 0.15  # of a body's pixels; and of a segment's, which then shows two bodies
_TIPPED = 0.2
_PATCHES, _PATCH_PIXELS, _BARE = 24, (10, 110), 0.9  # tries a view; each side; the share on a support


def cut_out_families(dice: Dice) -> Iterator[list[Row]]:
    """The cut-outs of one body at a time, without end."""
    shipped = load_prior(None, PARTS).classes
    while True:
        site = dice.pick(table=7, bin=1.5, floor=1, shelf=0.7)
        world = generate_world(dice, site, dice.pick(**_ARRANGEMENTS) if site in ("table", "floor") else None)
        samples: defaultdict[tuple[int, bool], list[Row]] = defaultdict(list)
        for view in islice(views_of(world, dice, _SIZE), _VIEWS):
            owners = np.where((view.kind == Kind.OBJECT) & (view.depth > 0), view.instance, -1).ravel()
            for pixels, bodies, is_whole in (*_masks(view, owners, dice), *_segments(view, owners, dice)):
                if len(pixels) < _MIN_POINTS or world.bodies[bodies[0]].name == BLANK:
                    continue
                if row := _sampled(view, pixels, np.isin(owners[pixels], bodies)):
                    samples[bodies[0], is_whole].append(row)
        for (number, is_whole), rows in samples.items():
            body = world.bodies[number]
            name = invented_name(body.shape, shipped) if body.name == INVENTED else body.name
            facts = facts_of(name if is_whole else FRAGMENT, body.shape, body.pose[:3, :3], _TIPPED)
            yield [row | facts for row in rows]


def bare_patches(dice: Dice) -> Iterator[Row]:
    """Table or floor under a false detection. Without them, whatever is flat in a scene is a box."""
    facts = facts_of(SURFACE, Shape().add("surface", box(0.1, 0.1, 0.001)), np.eye(3), 0)
    while True:
        world = generate_world(dice, dice.pick(table=7, floor=1), "spaced")
        for view in islice(views_of(world, dice, _SIZE), _VIEWS):
            bare = (view.kind == Kind.SUPPORT) & (view.depth > 0)
            for _ in range(_PATCHES):
                sides = np.array([dice.log(*_PATCH_PIXELS) for _ in _SIZE], int)
                corner = [dice.randrange(room) for room in _SIZE - sides]
                places = np.indices(sides.tolist()).reshape(2, -1).T
                places = places[(np.hypot(*(places / sides - 0.5).T) < 0.5) | dice.chance(0.5)]
                pixels = np.ravel_multi_index((places + corner).T, _SIZE)
                pixels = pixels[bare.take(pixels)]
                is_bare = len(pixels) > max(_MIN_POINTS, _BARE * len(places))
                if is_bare and (row := _sampled(view, pixels, np.ones(len(pixels), bool))):
                    yield from related([row | facts])


def _masks(view: View, owners: Ints, dice: Dice) -> Iterator[tuple[Ints, list[int], bool]]:
    """A detector's, which may be a little loose."""
    for number, bounds in enumerate(ndimage.find_objects(owners.reshape(view.depth.shape) + 1)):
        if bounds and dice.chance(_MASKED):
            window = tuple(slice(max(side.start - 3, 0), side.stop + 3) for side in bounds)
            mask = view.instance[window] == number
            if grown := dice.choice([0, 0, 1, 2]):
                mask = ndimage.binary_dilation(mask, iterations=grown)
            down, across = np.nonzero(mask & (view.depth[window] > 0))
            yield (down + window[0].start) * _SIZE[1] + across + window[1].start, [number], True


def _segments(view: View, owners: Ints, dice: Dice) -> Iterator[tuple[Ints, list[int], bool]]:
    """Each with the bodies that it shows, and whether that is one whole body."""
    areas = np.bincount(owners + 1)[1:]
    colour = view.colour if dice.chance(0.8) else None
    for pixels in segment_depth(view.depth, view.intrinsics, colour=colour).objects:
        shown = np.bincount(owners[pixels] + 1, minlength=len(areas) + 1)[1:]
        if shown.sum() > len(pixels) / 3 and dice.chance(_SEGMENTED):
            main, *others = np.argsort(-shown).tolist()
            others = [
                each for each in others if shown[each] > max(_HELD * areas[each], _SECOND * len(pixels))
            ]
            yield pixels, [main, *others], not others and shown[main] > _HELD * areas[main]


def _sampled(view: View, pixels: Ints, is_own: Mask) -> Row | None:
    points = DepthImage(view.depth, view.intrinsics, 1).points(pixels) @ view.pose[:3, :3].T
    return sampled_row(points, np.where(is_own, view.part.take(pixels), BACKGROUND), np.zeros(3))
