"""Reads a YAML file as people save it, in time and memory that its size bounds."""

import re
from pathlib import Path

import yaml

from dcc_perception.errors import DccError

MAX_VALUES, MAX_DEPTH = 500_000, 32
_CHARACTERS_A_VALUE = 50
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPOGRAPHY = str.maketrans({"\t": "    ", "\xa0": " ", "“": '"', "”": '"', "‘": "'", "’": "'"})
_YAML_LINE = re.compile(r"\s*([-{\[%]|[^#]*:(\s|$))")
_LIKE_A_SETTING = re.compile(r"(?i)[:：=]|extend|default|format")


def read_document(path: Path, max_bytes: int) -> yaml.Node:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise DccError(f"{path}: larger than the limit of {max_bytes:,} bytes")
        text = tidied(path, content)
        _check_extent(path, text)
        nodes = [node for node in yaml.compose_all(text, _LOADER) if not node.tag.endswith(":null")]
    except OSError as error:
        raise DccError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cure = "check the indentation and the brackets, and start a remark with #"
        raise DccError(f"{path}:{line}: not YAML ({error.problem}); {cure}") from error
    except yaml.YAMLError as error:
        raise DccError(f"{path}: not YAML text; save it as UTF-8") from error
    if not nodes:
        raise DccError(f"{path}: empty, or not YAML")
    if len(nodes) > 1:
        line = nodes[1].start_mark.line + 1
        raise DccError(f"{path}:{line}: several YAML documents; remove the --- between them")
    return nodes[0]


def decoded(content: bytes) -> str:
    """UTF-8, or UTF-16 with a byte order mark."""
    return str(yaml.reader.Reader(content).prefix(len(content))).strip("\0\ufeff")


def tidied(path: Path, content: bytes) -> str:
    """Forgives tabs, no-break spaces, curly quotes, code fences, and a title, which become remarks."""
    text = decoded(content).translate(_TYPOGRAPHY)
    lines = [f"# {line}" if line.startswith("```") else line for line in text.splitlines()]
    for number, line in enumerate(lines):
        if _YAML_LINE.match(line):
            break
        if _LIKE_A_SETTING.search(line.partition("#")[0]):
            cure = "write `key: value` with a space after the colon, or start a remark with #"
            raise DccError(f"{path}:{number + 1}: cannot read {line.strip()[:60]!r}; {cure}")
        lines[number] = line if line.lstrip().startswith("#") or not line.strip() else f"# {line}"
    return "\n".join(lines)


def _check_extent(path: Path, text: str) -> None:
    """An alias counts as all that it repeats, so that nothing which walks the nodes can take long."""
    values = 0
    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = 1 + len(event.value) // _CHARACTERS_A_VALUE
            values += anchored[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            values += anchored.get(event.anchor, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            anchored[event.anchor] = MAX_VALUES  # until it ends: an alias inside it repeats for ever
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = values - before
        if values > MAX_VALUES or len(opened) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values, counting those that aliases repeat, and {MAX_DEPTH} levels"
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise DccError(f"{path}:{line}: past the limit of {limits}")
