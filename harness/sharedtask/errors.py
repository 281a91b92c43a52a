"""Errors that users see, and the helpers that word them."""

import difflib
import re
from collections.abc import Iterable

# Controls, line and paragraph separators, overrides of the writing direction, surrogates and non-characters.
HARMFUL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufff9-\ufffb\ufffe\uffff]")


class SharedTaskError(Exception):
    """The command, spec, data or set-up is wrong. The message says where, what, and what to do."""

    def __init__(self, *message: object, remedy: str | None = None) -> None:
        super().__init__(*message)
        # Names the option that gets past this, for an adapter to word. See remedies.py.
        self.remedy = remedy


class MeasureError(SharedTaskError):
    """A measure cannot be computed on this data, whatever the answer."""


class SetupError(SharedTaskError):
    """This machine cannot score any answer."""


class ProgramError(SharedTaskError):
    """A program that cannot start. The message is for its sender, and has no path of this machine."""


class ScorerError(Exception):
    """A scoring program failed on one answer. The message is its log, for the organiser alone."""

    seen: str = ""
    """What the team may be told, since it needs no truth."""


class AnswerRefusedError(Exception):
    """Scoring found the answer invalid. The message is for its team, and the log is its code's."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class MissingDataError(SharedTaskError):
    """A dataset's files are not on this machine."""


def _spelled_out(character: str) -> str:
    return character.encode("unicode_escape").decode()


def printable(text: str) -> str:
    """Spell out the characters that could drive a terminal, break a line or a file, or reorder text."""
    return text if text.isprintable() else HARMFUL.sub(lambda found: _spelled_out(found[0]), text)


def quote(text: object, limit: int = 60) -> str:
    """A user's text, shortened and quoted. An invisible character may be the fault, so it shows."""
    whole = str(text)
    shown = "".join(c if c.isprintable() else _spelled_out(c) for c in whole[:limit])
    return f"'{shown}{'...' if len(whole) > limit else ''}'"


def some(items: Iterable[object], limit: int = 5) -> str:
    """The first few items, and how many more there are."""
    listed = [printable(str(item)[:60]) for item in items]
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known name of which `word` looks like a misspelling, if there is one."""
    folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold(), folded, n=1, cutoff=0.8)
    return folded[close[0]] if close else None


def match(word: str, known: Iterable[str]) -> str | None:
    """The known name that equals `word` in any letter case."""
    return next((name for name in known if name.casefold() == word.casefold()), None)


def choose(what: str, word: str, known: Iterable[str]) -> str:
    """Like `match`, but an unknown name is an error that lists the choices."""
    names = list(known)
    if (found := match(word, names)) is None:
        choices = f"Choose from: {some(names, 30)}." if names else "There are none."
        raise SharedTaskError(f"There is no {what} {quote(word)}. {choices}")
    return found
