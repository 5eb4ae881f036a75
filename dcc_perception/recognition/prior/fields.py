"""YAML nodes that know where they stand, so that every error names its place.

Values are read from their text: a part called `on` never becomes True.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import yaml

from dcc_perception.errors import DccError, suggestion

_TYPOGRAPHY = str.maketrans({"\t": "    ", "\xa0": " ", "“": '"', "”": '"', "‘": "'", "’": "'"})
_METRES = {"m": 1, "cm": 100, "mm": 1000}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"


def identifier(text: str) -> str:
    """`Optional Parts` and `optional-parts` both mean `optional_parts`."""
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _tidied(content: bytes) -> str:
    """Forgives what editors and people add: tabs, no-break spaces, curly quotes and a title line."""
    reader = yaml.reader.Reader(content)
    lines = reader.prefix(len(content)).strip("\0\ufeff").translate(_TYPOGRAPHY).splitlines()
    for number, line in enumerate(lines):
        if re.match(r"\s*([-{\[%]|[^#]*:(\s|$))", line):
            break
        lines[number] = ""
    return "\n".join("" if line.startswith("```") else line for line in lines)


@lru_cache(1)
def _has_decimal_commas(document: str) -> bool:
    """Whether any measure makes sense in no other way, as `0,5` and `1,5-2` do, but `1,5` does not."""
    for value in re.findall(r"(?im)^ *(?:width|height|depth|tipped) *:([^#[\n]*)", document):
        could_be_a_range = re.search(r"\d\.\d", value) or re.fullmatch(r"[1-9]\d*,\d+ *[cm]*", value.strip())
        if re.search(r"\d,\d", value) and not could_be_a_range:
            return True
    return False


@dataclass(frozen=True)
class Field:
    node: yaml.Node
    file: str
    trail: str = ""

    @classmethod
    def from_file(cls, path: Path, max_bytes: int) -> Field:
        try:
            with path.open("rb") as file:
                content = file.read(max_bytes + 1)
            if len(content) > max_bytes:
                raise DccError(f"{path}: larger than the limit of {max_bytes:,} bytes")
            documents = list(yaml.compose_all(_tidied(content), yaml.SafeLoader))
        except OSError as error:
            raise DccError(f"{path}: {error.strerror}") from error
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cure = "check the indentation and the brackets, and start a remark with #"
            raise DccError(f"{path}:{line}: not YAML ({error.problem}); {cure}") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise DccError(f"{path}: not YAML text; save it as UTF-8") from error
        nodes = [node for node in documents if not isinstance(node, yaml.ScalarNode)]
        if len(nodes) != 1:
            problem = "several YAML documents; remove the --- between them" if nodes else "empty, or not YAML"
            raise DccError(f"{path}: {problem}")
        return cls(nodes[0], str(path))

    def error(self, problem: str) -> DccError:
        return DccError(f"{self.file}:{self.node.start_mark.line + 1}: {self.trail}{problem}")

    @property
    def is_empty(self) -> bool:
        return self.node.tag.endswith(":null")

    def entries(self, label: str = "", merges: int = 8) -> dict[str, Field]:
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
            if name == "<<" and merges:
                inherited = Field(value, self.file, self.trail).entries(label, merges - 1)
                continue
            if identifier(name) in lines:
                first = lines[identifier(name)]
                raise key.error(f"{label}{name!r} is listed twice (first on line {first}); keep one")
            lines[identifier(name)] = key_node.start_mark.line + 1
            place = f"{label}{name!r}" if label else name
            found[name] = Field(value, self.file, f"{self.trail}{place}: ")
        return {name: field for name, field in inherited.items() if identifier(name) not in lines} | found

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
        """`0,07-0,15` has decimal commas. `1,5` is a range, unless the file has them elsewhere."""
        if not isinstance(self.node, yaml.ScalarNode):
            return self.items()
        text = self.text()
        if not re.search(r"\d\.\d", text) and _has_decimal_commas(self.node.start_mark.buffer):
            text = re.sub(r"(?<=\d),(?=\d)", ".", text)
        return [cell.strip() for cell in re.split("[,;]", text) if cell.strip()]
