"""A run's description and tags, and the choice of a team's primary run. All can change at any time."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sharedtask.errors import SharedTaskError, count, printable, quote
from sharedtask.model.records import LONGEST_TAG, MOST_TAGS, Run
from sharedtask.store.files import now
from sharedtask.store.tracks import TrackStore

LONGEST_DESCRIPTION = 1000


def tag_value(written: str) -> str:
    """One spelling for values that look alike, so that a filter misses no run over a pasted space."""
    return " ".join(unicodedata.normalize("NFC", written).split())


def split_tags(written: Iterable[str]) -> list[tuple[str, str]]:
    """The key and the value of each KEY=VALUE."""
    pairs = []
    for text in written:
        key, equals, value = text.partition("=")
        if not equals:
            raise SharedTaskError(f"{quote(text)} is not a tag. Write KEY=VALUE, such as training=closed.")
        pairs.append((key.strip(), value.strip()))
    return pairs


@dataclass(frozen=True)
class Describing:
    """A change to what is said about a run."""

    description: str | None = None
    """None keeps the one that the run has."""
    tags: Sequence[tuple[str, str]] = ()
    """These join the run's other tags. An empty value removes a tag."""

    def __post_init__(self) -> None:
        if len(self.description or "") > LONGEST_DESCRIPTION:
            raise SharedTaskError(f"A description has at most {LONGEST_DESCRIPTION:,} characters.")
        seen: dict[str, str] = {}
        for key, value in self.tags:
            if not re.fullmatch(rf"\w[\w .-]{{0,{LONGEST_TAG - 1}}}", key):
                raise SharedTaskError(
                    f"{quote(key)} cannot be a tag's key. Use 1 to {LONGEST_TAG} letters, digits, '_' or '-'."
                )
            if len(value) > LONGEST_TAG or printable(value) != value:
                raise SharedTaskError(f"The tag {key} must have at most {LONGEST_TAG} printable characters.")
            if seen.setdefault(key.casefold(), value) != value:
                raise SharedTaskError(f"The tag {key} is given two values. A run can have only one.")
        _check_count(seen)

    def apply(self, store: TrackStore, run: str) -> None:
        if self.description is None and not self.tags:
            return
        with store.locked():
            about = store.descriptions.of(run)
            given = about.tags | {key.casefold(): tag_value(value) for key, value in self.tags}
            tags = {key: value for key, value in sorted(given.items()) if value}
            _check_count(tags)
            description = about.description if self.description is None else self.description
            # A command line can hold bytes that are no text, which JSON cannot store.
            description = " ".join(map(printable, re.split(r"[ \t\r\n]+", description.strip())))
            store.descriptions.save(run, about.model_copy(update={"description": description, "tags": tags}))


def _check_count(tags: Mapping[str, str]) -> None:
    if len(tags) > MOST_TAGS:
        raise SharedTaskError(f"A run has at most {count(MOST_TAGS, 'tag')}.")


def name_primary(store: TrackStore, name: str) -> str:
    """Make a run its team's primary one in this track, and return the team."""
    with store.locked():
        stored = store.latest(name)
        if stored is None:
            raise SharedTaskError(f"There is no run {quote(name)} here.")
        run = stored.run
        if stored.withdrawn or stored.unreadable:
            state = "withdrawn" if stored.withdrawn else "damaged"
            raise SharedTaskError(f"{quote(name)} is {state}, so it cannot be a primary run.")
        if not (run.is_submission and run.team):
            raise SharedTaskError(
                f"{quote(name)} cannot be a primary run: it is a baseline or a repeat, or it has no team."
            )
        _mark(store, run.name, now())
        return run.team


def _mark(store: TrackStore, name: str, named: str | None) -> None:
    about = store.descriptions.of(name)
    if about.named_primary != named:
        store.descriptions.save(name, about.model_copy(update={"named_primary": named}))


def forget_earlier_choices(store: TrackStore, run: Run) -> None:
    """Or taking this run away would bring back a primary run that its team had given up."""
    named = store.descriptions.of(run.name).named_primary
    for other in (stored.run for stored in store.runs()) if named else ():
        same_team = (other.team or "").casefold() == (run.team or "").casefold() and other.phase == run.phase
        if same_team and (store.descriptions.of(other.name).named_primary or "") < (named or ""):
            _mark(store, other.name, None)


def clear_primary(store: TrackStore, name: str) -> str:
    """Return the run's team."""
    with store.locked():
        stored = store.latest(name)
        if stored is None:
            raise SharedTaskError(f"There is no run {quote(name)} here.")
        forget_earlier_choices(store, stored.run)
        _mark(store, stored.run.name, None)
        return stored.run.team or ""
