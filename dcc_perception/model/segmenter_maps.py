"""What the segmenter's network takes and gives."""

from typing import NamedTuple

from dcc_perception.arrays import Floats

PIXEL_CHANNELS, CONTEXT_CHANNELS, CONTEXT_STRIDE = 8, 5, 8
TAGS = 4
CUES = 3 + 1 + TAGS  # the way to the centre, the log of its doubt, and tags that tell neighbours apart
VOTE_UNIT, DOUBT_UNIT = 16.0, 6.0  # pixel widths
SCENERY, SUPPORT, AGENT = range(3)  # an agent is a person or a robot
BACKDROPS, BACKDROP_STRIDE = 3, 4


class Prediction(NamedTuple):
    masks: Floats  # [2, rows, columns], logits: an object; close to where it meets another
    cues: Floats  # [CUES, rows / 2, columns / 2]
    backdrop: Floats  # [BACKDROPS, rows / 4, columns / 4], logits: what it is, if no object
