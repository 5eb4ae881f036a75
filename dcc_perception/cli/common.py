"""Options and printing that the commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from rich import box
from rich.console import Console
from rich.table import Table
from typer import Option

from dcc_perception.arrays import Floats
from dcc_perception.geometry.points import as_vector
from dcc_perception.parameters import as_list
from dcc_perception.stream.settings import Settings

Model = Annotated[Path | None, Option(help="Weights file.", show_default="the shipped one")]
Prior = Annotated[Path | None, Option(help="Part prior file.", show_default="the shipped one")]
Device = Annotated[str, Option(help="auto, cpu, cuda, or a GPU's number.")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else.")]
Up = Annotated[
    str | None, Option(metavar="X,Y,Z", help="The direction against gravity, in the cloud's frame.")
]
Viewpoint = Annotated[
    str | None, Option(metavar="X,Y,Z", help="The camera's position: 0,0,0 in its own frame.")
]
Scale = Annotated[float | None, Option(help="Metres per unit: 0.001 for millimetres.")]
Explain = Annotated[
    bool, Option("--explain", help="Show why the best hypotheses, and any --classes, scored so.")
]
Classes = Annotated[str | None, Option(metavar="A,B", help="Report only these; others are unknown.")]
MinConfidence = Annotated[
    float | None, Option(help="Below this, answer unknown.", show_default=str(Settings.min_confidence))
]


def as_in_node(name: str) -> Any:
    """An option that is one of the node's parameters."""
    entry = Settings.__dataclass_fields__[name]
    return Option(help=entry.metadata["description"], show_default=",".join(as_list(entry.default)) or False)


def settings_from(**options: Any) -> Settings:
    return Settings().updated({name: value for name, value in options.items() if value is not None})


def viewpoint_from(text: str | None, scale: float) -> Floats | None:
    camera = as_vector(" ".join(as_list(text)).split() or None, "viewpoint")
    return None if camera is None else camera * scale


def console(*, stderr: bool = False) -> Console:
    """Users' names print as they are, never as markup; piped output is not wrapped."""
    screen = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not screen.is_terminal:
        screen.width = 240
    return screen


def print_table(rows: Sequence[Sequence[str]], title: str | None = None) -> None:
    """The first row names the columns."""
    table = Table(*rows[0], box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*row)
    if title:
        console().print(title, style="bold")
    console().print(table)
    console().print()


def warn(text: str) -> None:
    console(stderr=True).print(f"dcc: {text}", soft_wrap=True)
