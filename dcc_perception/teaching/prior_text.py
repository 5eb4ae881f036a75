"""Edits a prior, and keeps the user's comments, order and indentation."""

import os
import re
from collections.abc import Callable, Sequence
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedBase, CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.tokens import CommentToken
from yaml import scan
from yaml.reader import Reader

from dcc_perception.errors import DccError, reason_of
from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.recognition.prior.document import tidied
from dcc_perception.recognition.prior.fields import identifier

NEW_PRIOR = b"# docs/priors.md describes every key. Edit freely.\nextends: default\nclasses:\n"
_LISTS = ("parts", "optional_parts", "rare_parts")
_NEVER_FOLDED = 2**20  # columns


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


class PriorText:
    def __init__(self, path: Path, content: bytes) -> None:
        """`content` is a prior that `load_prior` takes."""
        self._encoding = Reader(content).encoding
        original, text = content.decode(self._encoding), tidied(path, content) + "\n"
        self._mark, self._ending = (
            "\ufeff" * original.startswith("\ufeff"),
            "\r\n" if "\r\n" in original else "\n",
        )
        self._lines, self._yaml = text.splitlines(), YAML()
        self._yaml.preserve_quotes, self._yaml.width = True, _NEVER_FOLDED
        try:
            self._root = next(each for each in self._yaml.load_all(text) if each is not None)
        except YAMLError as error:
            raise DccError(f"{path}: cannot be edited ({reason_of(error)})") from error
        classes = self._root.get(_key(self._root, "classes"))
        indent = max(classes.lc.col - self._root.lc.col, 2) if _is_block(classes) else 2
        self._yaml.indent(mapping=indent, sequence=indent + 2, offset=indent)

    def lists(self, name: str) -> bool:
        return _key(self._classes, name) in self._classes

    def says_just(self, name: str, fields: dict[str, Any]) -> bool:
        """Whether a class has these values, and no comment on them."""
        key = _key(self._classes, name)
        if self._classes[key] != fields:
            return False
        last, _ = self._classes[key].lc.key("examples")
        return not any("#" in line for line in self._lines[self._classes.lc.key(key)[0] + 1 : last])

    def with_class(self, name: str, fields: dict[str, Any]) -> bytes:
        """With the class added last, or in place of one that `says_just` what was once written."""
        entry = CommentedMap({key: _styled(value, flow=key != "examples") for key, value in fields.items()})
        key = _key(self._classes, name)
        if key in self._classes:
            self._change(
                self._classes[key], lambda: (self._classes[key].clear(), self._classes[key].update(entry))
            )
        else:
            self._change(self._classes, lambda: self._classes.update({key: entry}))
        return self._content()

    def with_examples(self, name: str, files: Sequence[str]) -> bytes:
        """With these files added to a listed class's `examples`."""
        entry = self._classes[_key(self._classes, name)]
        key = _key(entry, "examples")
        if isinstance(listed := entry.get(key), list):
            self._change(listed, lambda: listed.extend(files))
        else:
            self._change(entry, lambda: entry.update({key: CommentedSeq([*filter(None, [listed]), *files])}))
        return self._content()

    @property
    def _classes(self) -> Any:
        key = _key(self._root, "classes")
        if not self._root.get(key):
            self._root[key] = CommentedMap()
        return self._root[key]

    def _change(self, node: Any, change: Callable[[], object]) -> None:
        """ruamel hangs the comments that follow a block on its last value, so they have to move on."""
        holder, key, slot = _last_value(node)
        token = holder.ca.items.get(key, [None] * 4)[slot] if _is_block(node) else None
        change()
        own, _, following = token.value.partition("\n") if token else ("", "", "")
        if token and following:
            token.value = f"{own}\n"
            holder, key, slot = _last_value(node)
            holder.ca.items.setdefault(key, [None] * 4)[slot] = CommentToken(f"\n{following}", CommentMark(0))

    def _content(self) -> bytes:
        self._yaml.dump(self._root, text := StringIO())
        # ruamel drops a comment that stands between brackets.
        lost = [
            f"{comment}\n" for comment in _comments("\n".join(self._lines)) if comment not in text.getvalue()
        ]
        return (
            "".join([self._mark, text.getvalue(), *lost]).replace("\n", self._ending).encode(self._encoding)
        )


def _comments(text: str) -> list[str]:
    gaps = (text[one.end_mark.index : other.start_mark.index] for one, other in pairwise(scan(text)))
    return [comment.rstrip() for gap in gaps for comment in re.findall("#.*", gap)]


def _key(mapping: Any, name: str) -> Any:
    """As the user spelt it."""
    return next((key for key in mapping if identifier(str(key)) == identifier(name)), name)


def _is_block(node: Any) -> bool:
    return bool(isinstance(node, CommentedBase) and node and not node.fa.flow_style())


def _last_value(node: Any) -> tuple[Any, Any, int]:
    """What holds it, its key there, and the place of the comment after it."""
    key, slot = (next(reversed(node), None), 2) if isinstance(node, dict) else (len(node) - 1, 0)
    return _last_value(node[key]) if node and _is_block(node[key]) else (node, key, slot)


def _styled(value: Any, *, flow: bool) -> Any:
    kinds: dict[type, Any] = {dict: CommentedMap, list: CommentedSeq}
    styled = kinds[type(value)](value) if type(value) in kinds else value
    if flow and isinstance(styled, CommentedBase):
        styled.fa.set_flow_style()
    return styled
