"""From an answer's bytes to what the kind scores, also where it answers an earlier input."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sharedtask.errors import count
from sharedtask.model.kind import Answer, Manifest
from sharedtask.model.listing import Listing
from sharedtask.model.track import Track
from sharedtask.reading.problems import Problem, Problems, UnreadableError, in_line_order
from sharedtask.reading.text import check_rows, is_binary_table

EARLIER_INPUT = (
    "the file answers an earlier input, which the organiser has since corrected. Its rows are matched to "
    "today's items, and those of items that were dropped are left out."
)
UNKNOWN_ORDER = (
    "the input was shuffled since this answer, and the store does not know its earlier order. "
    "Take order out of the spec, show the table once, and put it back."
)


@dataclass(frozen=True)
class Parsed:
    answer: Answer[Any] | None
    """None where the file has errors, or the kind raised."""
    problems: list[Problem]
    failure: str | None = None
    """The traceback, where the kind raised."""
    unlisted: Sequence[Problem] = ()
    """The problems that `problems` only counts."""


def parse(track: Track, case: str, manifest: Manifest, content: bytes, stored: bool = False) -> Parsed:
    """Read an answer as it arrives, with every check at the level that the spec gives it."""
    problems = Problems(track.kind.check_levels(), stored)
    parsed = _parse(track, manifest, content, problems)
    if parsed.answer is None:
        return parsed
    track.kind.check_against_input(parsed.answer.value, manifest, partial(track.public_input, case), problems)
    return Parsed(None if problems.failed else parsed.answer, problems.listed(), unlisted=problems.unlisted())


def parse_stored(track: Track, case: str, content: bytes) -> Parsed:
    """Named checks decide what comes in. One that is made stricter later refuses no stored answer."""
    return _parse(track, track.manifests[case], content, Problems(stored=True))


def _parse(track: Track, manifest: Manifest, content: bytes, problems: Problems) -> Parsed:
    try:
        if not problems.stored and not is_binary_table(content):
            check_rows(content.count(b"\n") or content.count(b"\r"), track.kind.most_rows(manifest))
        answer = track.kind.parse_bytes(content, manifest, problems)
        if not (problems.failed or isinstance(answer, Answer)):
            raise TypeError(f"parse returned {type(answer).__name__}, and not an Answer")
    except UnreadableError as error:
        found = in_line_order([*problems.listed(), Problem("error", error.line, str(error))])
        return Parsed(None, found, unlisted=problems.unlisted())
    except (Exception, SystemExit):
        # After an error the file is rejected anyway, and a kind need not cope with the rest of it.
        return Parsed(None, problems.listed(), None if problems.failed else traceback.format_exc())
    return Parsed(None if problems.failed else answer, problems.listed(), unlisted=problems.unlisted())


def parse_upload(track: Track, case: str, content: bytes) -> Parsed:
    """A team may have downloaded the input before a correction."""
    parsed = parse(track, case, track.public_manifest(case), content)
    return _or_earlier(parsed, track, case, content)


def parse_again(track: Track, case: str, content: bytes, answered: str | None) -> Parsed:
    """A stored answer. `answered` is the hash of its input, if it was accepted for a later one."""
    if answered is None:
        return _or_earlier(parse_stored(track, case, content), track, case, content)
    listing = Listing.unpacked(track.earlier_listings.get(answered, b""))
    if listing and track.listing(case):
        parsed = _carried(track, case, content, listing, stored=True)
    elif track.source.is_shuffled:
        return Parsed(None, [Problem("error", None, UNKNOWN_ORDER)])
    else:
        # It was never checked against this input, and is now.
        parsed = parse(track, case, track.manifests[case], content, stored=True)
    return _or_earlier(parsed, track, case, content)


def _or_earlier(parsed: Parsed, track: Track, case: str, content: bytes) -> Parsed:
    """In place of a refusal, the answer to an earlier input, unless it fits several in different ways."""
    if parsed.answer or parsed.failure or not track.earlier_listings or not track.listing(case):
        return parsed
    listings = filter(None, map(Listing.unpacked, track.earlier_listings.values()))
    tried = (_carried(track, case, content, listing, stored=False) for listing in listings)
    fitting = {each.answer.canonical: each for each in tried if each.answer}
    if len(fitting) != 1:
        return parsed
    (found,) = fitting.values()
    return replace(found, problems=[*found.problems, Problem("warning", None, EARLIER_INPUT)])


def _carried(track: Track, case: str, content: bytes, earlier: Listing, stored: bool) -> Parsed:
    """The answer is read as its own input asks, and then put in the order of today's."""
    parsed = _parse(track, {**track.manifests[case], **earlier.facts}, content, Problems(stored=stored))
    listing = track.listing(case)
    if parsed.answer is None or listing is None:
        return parsed
    # A corrected text moves in a shuffled input, so its place shows nothing.
    rows = listing.rows_in(earlier, by_position=not track.source.is_shuffled)
    if lacking := rows.count(None):
        message = (
            f"the file answers an earlier input, in which {count(lacking, 'item')} of today's cannot be "
            f"found. The first is number {rows.index(None) + 1:,} of the input."
        )
        return Parsed(None, [Problem("error", None, message)])
    by_item = track.kind.by_item(parsed.answer.value, earlier)
    values = [by_item[row] for row in rows if row is not None]
    return replace(parsed, answer=Answer(values, canonical=track.kind.canonical(values)))
