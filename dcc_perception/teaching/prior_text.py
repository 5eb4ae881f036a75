"""Edits a prior as text, so that the user's comments, order and layout stay as they were."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

import yaml

from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.recognition.prior.document import read_document
from dcc_perception.recognition.prior.fields import identifier
from dcc_perception.recognition.prior.reader import MAX_BYTES

NEW_PRIOR = "# docs/priors.md describes every key. Edit freely.\nextends: default\nclasses:\n"
_INDENT = 2
_LISTS = ("parts", "optional_parts", "rare_parts")
Entry = tuple[yaml.Node, yaml.Node]


def class_fields(described: ObjectClass, folder: Path) -> dict[str, Any]:
    """What the prior in `folder` has to say of a class."""

    def listed(value: Any) -> Any:
        return {key: listed(each) for key, each in value.items()} if isinstance(value, dict) else [*value]

    keys = (*_LISTS, "size", "proportions", "part_sizes", "part_proportions", "affordances", "looks_like")
    fields = {key: listed(getattr(described, key)) for key in keys}
    fields["counts"] = {part: [*map(int, span)] for part, span in described.counts.items()}
    fields["relations"] = [f"{each.part} {each.kind} {each.other}" for each in described.relations]
    fields["tipped"] = described.tipped
    fields["examples"] = [os.path.relpath(example.file, folder) for example in described.examples]
    return {key: value for key, value in fields.items() if value or key == "tipped"}


@dataclass
class PriorText:
    lines: list[str]  # with their endings
    root: yaml.Node
    encoding: str = "utf-8"

    @classmethod
    def read(cls, path: Path) -> "PriorText":
        """A file that `load_prior` takes."""
        content = path.read_bytes()
        encoding = yaml.reader.Reader(content).encoding
        return cls(
            content.decode(encoding).splitlines(keepends=True), read_document(path, MAX_BYTES), encoding
        )

    @classmethod
    def new(cls) -> "PriorText":
        (root,) = yaml.compose_all(NEW_PRIOR, yaml.SafeLoader)
        return cls(NEW_PRIOR.splitlines(keepends=True), root)

    def lists(self, name: str) -> bool:
        return self._class(name) is not None

    def says_just(self, name: str, fields: dict[str, Any]) -> bool:
        """Whether a class stands exactly as it would be written, with no edit and no comment in it."""
        entry = self._class(name)
        assert entry is not None
        first, last = entry[0].start_mark.line, _last_line(entry[1])
        written = _block({entry[0].value: fields}, _column(self.lines[first]))
        return [line.rstrip() for line in self.lines[first : last + 1]] == written

    def with_class(self, name: str, fields: dict[str, Any]) -> bytes:
        """With the class added last, or in place of one that `says_just` what was once written."""
        if entry := self._class(name):
            first = entry[0].start_mark.line
            written = _block({entry[0].value: fields}, _column(self.lines[first]))
            return self._spliced(first, _last_line(entry[1]) + 1, written)
        classes = _entry(self.root, "classes")
        if classes is None:
            return self._added(self.root, "classes", {name: fields})
        if isinstance(classes[1], yaml.MappingNode):
            return self._added(classes[1], name, fields)
        line = classes[0].start_mark.line
        return self._spliced(line + 1, line + 1, _block({name: fields}, _column(self.lines[line]) + _INDENT))

    def with_examples(self, name: str, files: Sequence[str]) -> bytes:
        """With these files added to a listed class's `examples`."""
        entry = self._class(name)
        assert entry is not None
        key, listed = _entry(entry[1], "examples") or (None, None)
        if key is None or listed is None:
            return self._added(entry[1], "examples", [*files])
        items = ", ".join(_inline(file) for file in files)
        if not isinstance(listed, yaml.SequenceNode):
            return self._replaced(listed, _inline([*filter(None, [listed.value]), *files]))
        if listed.flow_style:
            return self._inserted_in(listed, items)
        last = _last_line(listed)
        indent = " " * _column(self.lines[last])
        return self._spliced(last + 1, last + 1, [f"{indent}- {_inline(file)}" for file in files])

    def _class(self, name: str) -> Entry | None:
        classes = _entry(self.root, "classes")
        return _entry(classes[1], name) if classes else None

    def _added(self, mapping: yaml.Node, key: str, value: Any) -> bytes:
        assert isinstance(mapping, yaml.MappingNode)
        if mapping.flow_style:
            return self._inserted_in(mapping, _inline({key: value})[1:-1])
        end, column = _last_line(mapping) + 1, _column(self.lines[mapping.value[0][0].start_mark.line])
        return self._spliced(end, end, _block({key: value}, column))

    def _inserted_in(self, brackets: yaml.CollectionNode, text: str) -> bytes:
        """After the last item, since a comma or a comment may follow it."""
        if not brackets.value:
            is_list = isinstance(brackets, yaml.SequenceNode)
            return self._replaced(brackets, f"[{text}]" if is_list else f"{{{text}}}")
        last = brackets.value[-1]
        end = self._offset((last[1] if isinstance(last, tuple) else last).end_mark)
        return self._with(end, end, f", {text}")

    def _replaced(self, node: yaml.Node, text: str) -> bytes:
        start, end = self._offset(node.start_mark), self._offset(node.end_mark)
        return self._with(start, end, text if start < end else f" {text}")

    def _offset(self, mark: Any) -> int:
        """The parser saw a tab as four spaces, and no byte order mark."""
        line, column = self.lines[mark.line], 0
        while len(_as_parsed(line[:column])) < mark.column and column < len(line):
            column += 1
        return self._start_of(mark.line) + column

    def _spliced(self, start: int, end: int, lines: list[str]) -> bytes:
        ending = "\r\n" if self.lines[0].endswith("\r\n") else "\n"
        unended = start and not self.lines[start - 1].endswith(("\n", "\r"))
        text = (ending if unended else "") + "".join(line + ending for line in lines)
        return self._with(self._start_of(start), self._start_of(end), text)

    def _start_of(self, line: int) -> int:
        return sum(map(len, self.lines[:line]))

    def _with(self, start: int, end: int, text: str) -> bytes:
        whole = "".join(self.lines)
        return (whole[:start] + text + whole[end:]).encode(self.encoding)


def _entry(mapping: yaml.Node, key: str) -> Entry | None:
    entries = mapping.value if isinstance(mapping, yaml.MappingNode) else ()
    return next((entry for entry in entries if identifier(entry[0].value) == identifier(key)), None)


def _last_line(node: yaml.Node) -> int:
    """A block's own end mark lies past the comments that follow it, which belong to what comes next."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        children = [each for item in node.value for each in (item if isinstance(item, tuple) else [item])]
        return max(map(_last_line, children))  # An alias has its anchor's place.
    return node.end_mark.line - (node.end_mark.column == 0)


def _as_parsed(text: str) -> str:
    return text.lstrip("\ufeff").replace("\t", "    ").replace("\xa0", " ")


def _column(line: str) -> int:
    return len(_as_parsed(line)) - len(_as_parsed(line).lstrip(" "))


def _inline(value: Any) -> str:
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=inf)
    return text.strip()[1:-1]


def _block(mapping: dict[str, Any], column: int) -> list[str]:
    """A line for each key of a class, and for each of its examples."""
    lines = []
    for key, value in mapping.items():
        start = f"{' ' * column}{_inline(key)}:"
        if key == "examples" and isinstance(value, list):
            lines += [start, *(f"{' ' * (column + _INDENT)}- {_inline(file)}" for file in value)]
        elif isinstance(value, dict) and (key == "classes" or "parts" in value):
            lines += [start, *_block(value, column + _INDENT)]
        else:
            lines.append(f"{start} {_inline(value)}")
    return lines
