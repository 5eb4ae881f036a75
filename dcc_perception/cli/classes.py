"""`dcc classes`."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from dcc_perception.cli.common import Device, Json, Model, Prior, console, print_table, settings_from

if TYPE_CHECKING:
    from dcc_perception.recognizer import Recognizer
    from dcc_perception.teaching.rivals import Loss

SavedScans = Annotated[
    Path | None, Option(help="Check on this folder of your own scans too, from `replay --save-objects`.")
]


def classes(
    check: Annotated[
        bool, Option("--check", help="Say which classes each of yours takes objects from.")
    ] = False,
    scans: SavedScans = None,
    prior: Prior = None,
    model: Model = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Check a prior, and list its classes and the parts that the model knows."""
    from dcc_perception.teaching.rivals import find_losses, own_classes, saved_scans

    recognizer = settings_from(prior=prior, model=model, device=device).recognizer()
    check = check or scans is not None
    own = own_classes(recognizer) if check else []
    losses = find_losses(recognizer, own, saved_scans(scans) if scans else ())
    if as_json:
        entries = [
            {
                "id": number,
                **asdict(replace(entry, examples=())),
                "examples": [e.file for e in entry.examples],
            }
            for number, entry in enumerate(recognizer.prior.classes)
        ]
        found = {"losses": [loss._asdict() for loss in losses]} if check else {}
        print(json.dumps({"classes": entries, "parts": recognizer.part_names, **found}))
    elif check:
        print_losses(own, losses)
    else:
        _print_classes(recognizer)


def print_losses(takers: Sequence[str], losses: Sequence["Loss"]) -> None:
    rows = [[loss.taker, loss.loser, f"{loss.taken} of {loss.scans}", loss.source] for loss in losses]
    if rows:
        print_table([["class", "takes from", "scans", "which are"], *rows])
        console().print("Teach the classes that lose from scans of their own, or narrow your class's sizes.")
    if harmless := [name for name in takers if all(loss.taker != name for loss in losses)]:
        console().print(f"No other class loses a scan to {', '.join(harmless)}.", soft_wrap=True)
    if not takers:
        console().print("Every class is as shipped, so there is nothing to check.")


def _print_classes(recognizer: "Recognizer") -> None:
    rows = [["id", "class", "parts", "optional or rare", "width (m)", "height (m)", "examples"]]
    for number, entry in enumerate(recognizer.prior.classes):
        sizes = [
            "{:g}-{:g}".format(*entry.size[side]) if side in entry.size else "any"
            for side in ("width", "height")
        ]
        others = ", ".join(entry.optional_parts + entry.rare_parts)
        rows.append(
            [str(number), entry.name, ", ".join(entry.parts), others, *sizes, str(len(entry.examples) or "")]
        )
    print_table(rows)
    print_table([["parts that the model knows"], [", ".join(recognizer.part_names[1:])]])
