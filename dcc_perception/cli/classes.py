"""`dcc classes`."""

import json
from dataclasses import asdict

from dcc_perception.cli.common import Device, Json, Model, Prior, print_table, settings_from


def classes(prior: Prior = None, model: Model = None, device: Device = "cpu", as_json: Json = False) -> None:
    """Check a prior, and list its classes and the parts that the model knows."""
    recognizer = settings_from(prior=prior, model=model, device=device).recognizer()
    if as_json:
        entries = [
            {"id": number, **asdict(entry), "examples": [each.file for each in entry.examples]}
            for number, entry in enumerate(recognizer.prior.classes)
        ]
        print(json.dumps({"classes": entries, "parts": recognizer.part_names}))
        return
    rows = [["id", "class", "parts", "optional or rare", "width (m)", "height (m)"]]
    for number, entry in enumerate(recognizer.prior.classes):
        sizes = [
            "{:g}-{:g}".format(*entry.size[side]) if side in entry.size else "any"
            for side in ("width", "height")
        ]
        others = ", ".join(entry.optional_parts + entry.rare_parts)
        rows.append([str(number), entry.name, ", ".join(entry.parts), others, *sizes])
    print_table(rows)
    print_table([["parts that the model knows"], [", ".join(recognizer.part_names[1:])]])
