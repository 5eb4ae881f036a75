"""Part-labelled household objects, in metres."""

from collections.abc import Callable

from training.shapes import cupboards, devices, fixtures, furniture, handheld, vessels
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
    "hat": handheld.hat,
    "keyboard": devices.keyboard,
    "knife": handheld.knife,
    "lamp": fixtures.lamp,
    "laptop": devices.laptop,
    "microwave": cupboards.microwave,
    "mug": vessels.mug,
    "refrigerator": cupboards.refrigerator,
    "scissors": handheld.scissors,
    "storage_furniture": cupboards.storage_furniture,
    "table": furniture.table,
    "trash_can": vessels.trash_can,
    "vase": vessels.vase,
}
