"""The words for each class, and for everything else."""

from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.recognition.prior.fields import identifier

# The categories of COCO (Lin et al. 2014) that are met indoors or at a doorstep, and are no default class.
_COMMON_OBJECTS = (
    "person, bicycle, car, bird, cat, dog, umbrella, tie, suitcase, frisbee, sports ball, kite, "
    "baseball bat, baseball glove, skateboard, tennis racket, wine glass, banana, apple, sandwich, orange, "
    "broccoli, carrot, hot dog, pizza, donut, cake, potted plant, toilet, computer mouse, remote control, "
    "cell phone, oven, toaster, sink, teddy bear, hair drier, toothbrush"
)
_KINDS_OF_THING = (
    "fruit, vegetable, piece of food, toy, tool, power tool, kitchen appliance, electronic device, cable, "
    "office tool, piece of clothing, shoe, towel, cushion, sponge, stone, hand, animal, plant, ornament, "
    "roll of tape, machine part, wall, floor, bare surface"
)
OTHER_THINGS = tuple(f"{_COMMON_OBJECTS}, {_KINDS_OF_THING}".split(", "))
_ARTICLES = ("a_", "an_", "the_")


def phrases_of(entry: ObjectClass) -> tuple[str, ...]:
    return entry.looks_like or (with_article(entry.name.replace("_", " ")),)


def with_article(noun: str) -> str:
    return f"an {noun}" if noun.lower().startswith(tuple("aeiou")) else f"a {noun}"


def bare(phrase: str) -> str:
    """`A Dining Table` and `dining_table` are the same word."""
    word = identifier(phrase)
    return word.partition("_")[2] if word.startswith(_ARTICLES) else word
