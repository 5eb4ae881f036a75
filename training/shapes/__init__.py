"""Part-labelled household objects, in metres."""

from collections.abc import Callable

from training.shapes import cupboards, devices, fixtures, furniture, hats, kitchenware, tools, vessels
from training.shapes.shape import Dice, Shape

BUILDERS: dict[str, Callable[[Dice], Shape]] = {
    "bag": vessels.bag,
    "bed": furniture.bed,
    "bottle": vessels.bottle,
    "bowl": vessels.bowl,
    "box": vessels.carton,
    "can": vessels.can,
    "chair": furniture.chair,
    "clock": devices.clock,
    "dishwasher": cupboards.dishwasher,
    "display": devices.display,
    "door": furniture.door,
    "earphone": devices.earphone,
    "faucet": fixtures.faucet,
    "hat": hats.hat,
    "keyboard": devices.keyboard,
    "knife": tools.knife,
    "lamp": fixtures.lamp,
    "laptop": devices.laptop,
    "microwave": cupboards.microwave,
    "mug": vessels.mug,
    "refrigerator": cupboards.refrigerator,
    "scissors": tools.scissors,
    "storage_furniture": cupboards.storage_furniture,
    "table": furniture.table,
    "trash_can": vessels.trash_can,
    "vase": vessels.vase,
    "book": vessels.book,
    "bucket": kitchenware.bucket,
    "cup": kitchenware.cup,
    "fork": tools.fork,
    "hammer": tools.hammer,
    "pan": kitchenware.pan,
    "pen": tools.pen,
    "pitcher": kitchenware.pitcher,
    "plate": kitchenware.plate,
    "pot": kitchenware.pot,
    "screwdriver": tools.screwdriver,
    "sofa": furniture.sofa,
    "spatula": tools.spatula,
    "spoon": tools.spoon,
}
