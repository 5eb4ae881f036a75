"""The one exception that bad input raises."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches


class DccError(ValueError):
    """Something the user can put right. The message names the place and the cure."""


def problem_kind(message: str) -> str:
    """A message without its numbers, so that repeats of one problem can be told apart from new ones."""
    return re.sub(r"(?<!\w)\d[\d.,e+-]*", "", message)


class Notices:
    """Passes warnings on. Those that would hold for every frame are said `once`."""

    _MOST = 100

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._said: set[str] = set()

    def __call__(self, text: str) -> None:
        self._warn(text)

    def once(self, text: str) -> None:
        if problem_kind(text) not in self._said and len(self._said) < self._MOST:
            self._said.add(problem_kind(text))
            self._warn(text)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a word that is not among the choices."""
    options = sorted(choices)
    close = get_close_matches(word, options, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(options[:60])}"


def reason_of(error: Exception) -> str:
    """A library's message, on one short line."""
    return " ".join(str(error).split())[:160] or type(error).__name__
