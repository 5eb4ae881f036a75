"""The one exception that bad input raises."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class DccError(ValueError):
    """Something the user can put right. The message names the place and the cure."""


def problem_kind(message: str) -> str:
    """A message without its numbers, so that repeats of one problem can be told apart from new ones."""
    return re.sub(r"(?<!\w)\d[\d.,e+-]*", "", message)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a word that is not among the choices."""
    options = sorted(choices)
    close = get_close_matches(word, options, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(options[:60])}"
