"""YAML nodes that know where they stand, so that every error names its place.

Values are read from their text: a part called `on` never becomes True.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import yaml

from dcc_perception.errors import DccError, suggestion
from dcc_perception.recognition.prior.document import read_document

_MAX_MERGES = 8
_METRES = {"m": 1, "cm": 100, "mm": 1000}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"


def identifier(text: str) -> str:
    """`Optional Parts` and `optional-parts` both mean `optional_parts`."""
    return re.sub(r"[\s-]+", "_", normalize("NFKC", text).strip().lower())


@dataclass(frozen=True)
class Field:
    node: yaml.Node
    file: str
    trail: str = ""

    @classmethod
    def from_file(cls, path: Path, max_bytes: int) -> Field:
        return cls(read_document(path, max_bytes), str(path))

    def error(self, problem: str) -> DccError:
        return DccError(f"{self.file}:{self.node.start_mark.line + 1}: {self.trail}{problem}")

    @property
    def is_empty(self) -> bool:
        return self.node.tag.endswith(":null")

    def entries(self, label: str = "", merges: int = _MAX_MERGES) -> dict[str, Field]:
        """A mapping's values by key as written. A key given twice is an error."""
        if self.is_empty:
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("expected `key: value` entries, with a space after each colon")
        lines: dict[str, int] = {}
        found: dict[str, Field] = {}
        inherited: dict[str, Field] = {}
        for key_node, value in self.node.value:
            key = Field(key_node, self.file, self.trail)
            name = key.text()
            if identifier(name) in lines:
                first = lines[identifier(name)]
                raise key.error(f"{label}{name!r} is listed twice (first on line {first}); keep one")
            lines[identifier(name)] = key_node.start_mark.line + 1
            if name == "<<":
                inherited = Field(value, self.file, self.trail)._merged(label, merges)
                continue
            place = f"{label}{name!r}" if label else name
            found[name] = Field(value, self.file, f"{self.trail}{place}: ")
        return {name: field for name, field in inherited.items() if identifier(name) not in lines} | found

    def _merged(self, label: str, merges: int) -> dict[str, Field]:
        """What `<<` brings in: one mapping, or a list of them in which the first wins."""
        if not merges:
            raise self.error(f"more than the limit of {_MAX_MERGES} `<<` merges in a chain")
        merged: dict[str, tuple[str, Field]] = {}
        for node in self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]:
            for name, field in Field(node, self.file, self.trail).entries(label, merges - 1).items():
                merged.setdefault(identifier(name), (name, field))
        return dict(merged.values())

    def keyed(self, keys: Collection[str], noun: str = "key") -> dict[str, Field]:
        """A mapping whose keys come from a fixed list. Keys left blank count as left out."""
        found = {identifier(name): field for name, field in self.entries().items()}
        for name, field in found.items():
            if name not in keys:
                place = Field(field.node, self.file, self.trail)
                raise place.error(f"unknown {noun} {name!r}; {suggestion(name, keys)}")
        return {name: field for name, field in found.items() if not field.is_empty}

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error("expected a single value, not a list or a mapping")
        return str(self.node.value).strip()

    def texts(self) -> tuple[str, ...]:
        """A YAML list, or one value, whose commas are its own."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        return tuple(filter(None, (Field(node, self.file, self.trail).text() for node in nodes)))

    def items(self) -> list[str]:
        """A YAML list, or one line split at commas or semicolons."""
        return [item.strip() for text in self.texts() for item in re.split("[,;]", text) if item.strip()]

    def numbers(self, *, lengths: bool = False, whole: bool = False) -> list[float]:
        """`[1, 2]`, `1 - 2`, `1..2`, `1 to 2` or `1`. Lengths may end in m, cm or mm."""
        text = " ".join(self.items() if whole else self._decimal_items()).lower().replace("..", " ")
        value = rf"({_NUMBER})\s*({'mm|cm|m|' * lengths})"
        if len(text) > 100 or not re.fullmatch(rf"{value}(?:(?:\s*(?:-|–|to)\s*|\s+){value})?", text):
            cure = "write one or two positive numbers, with a decimal point"
            raise self.error(f"cannot read {text[:60]!r}; {cure}, such as [0.07, 0.15]")
        found = re.findall(value, text)
        return [float(number) / _METRES[unit or found[-1][1] or "m"] for number, unit in found]

    def _decimal_items(self) -> list[str]:
        """`0,07-0,15` and `0,5` have decimal commas. `1,5` might be a range too, so it is refused."""
        if not isinstance(self.node, yaml.ScalarNode):
            return self.items()
        text = self.text()
        if lone := re.fullmatch(r"(?i)([1-9]\d*),(\d+)( *[cm]*)", text):
            first, second, unit = lone.groups()
            readings = f"{first}.{second}{unit} for one number, or {first}-{second}{unit} for a range"
            raise self.error(f"{text!r} can be read in two ways; write {readings}")
        if re.search(r"(?i)(?<![\d.])[1-9]\d*,\d{3}(?!\d).*mm", text):
            raise self.error(f"the comma in {text[:60]!r} may mark thousands or decimals; leave it out")
        if not re.search(r"\d\.\d", text):
            text = re.sub(r"(?<=\d),(?=\d)", ".", text)
        return [cell.strip() for cell in re.split("[,;]", text) if cell.strip()]
