"""Which of our parts stand for each label of a data set. A part not listed is simply wrong."""

from collections.abc import Sequence

PartTable = dict[str, dict[str, tuple[str, ...]]]


def their_labels(part_names: Sequence[str], labels: dict[str, tuple[str, ...]]) -> list[str]:
    """Each of our parts as one class's `labels` name it. An unlisted part matches none of them."""
    theirs = {part: label for label, parts in labels.items() for part in parts}
    return [theirs.get(part, f"our {part}") for part in part_names]


SHAPENETPART: PartTable = {
    "bag": {"body": ("pouch", "wheel"), "handle": ("handle", "ring")},
    "hat": {"crown": ("crown",), "peak": ("brim",)},
    "chair": {"back": ("back",), "seat": ("seat",), "leg": ("leg", "stretcher"), "arm": ("arm",)},
    "earphone": {"earcup": ("earcup",), "headband": ("headband",), "wire": ("cable",)},
    "knife": {"blade": ("blade",), "handle": ("handle", "guard")},
    "lamp": {"base": ("base",), "shade": ("shade",), "canopy": ("canopy",), "tube": ("pole", "leg")},
    "laptop": {"keyboard": ("keyboard",), "screen": ("screen",)},
    "mug": {"body": ("container", "lid"), "handle": ("handle",)},
    "table": {
        "top": ("tabletop", "apron"),
        "leg": ("leg", "stretcher", "shelf"),
        "drawer or support": ("drawer",),
    },
}


def _appliance(name: str) -> dict[str, tuple[str, ...]]:
    return {
        f"{name}/body/frame": ("housing",),
        f"{name}/body/door/door_frame": ("door",),
        f"{name}/body/door/handle": ("handle",),
        f"{name}/body/body_interior/shelf": ("shelf",),
        f"{name}/base/foot_base/foot": ("foot",),
        f"{name}/base/surface_base/surface": ("base",),
    }


# The paper's unseen classes that the data folder holds.
PARTNET: PartTable = {
    "dishwasher": _appliance("dishwasher"),
    "refrigerator": _appliance("refrigerator"),
    "door": {
        "door_set/outside_frame": ("frame",),
        "door_set/door/door_body/surface_board": ("door",),
        "door_set/door/handle/movable_part": ("handle",),
    },
    "laptop": {"laptop/screen_side": ("screen",), "laptop/base_side": ("keyboard",)},
    "mug": {"mug/body": ("container",), "mug/handle": ("handle",)},
    "scissors": {
        "scissors/blade_handle_set/blade": ("blade",),
        "scissors/blade_handle_set/handle": ("ring", "handle"),
    },
    "trash_can": {
        "trash_can/container/container_box": ("container",),
        "trash_can/cover/cover_lid": ("lid",),
        "trash_can/base/foot": ("foot", "wheel"),
    },
}
