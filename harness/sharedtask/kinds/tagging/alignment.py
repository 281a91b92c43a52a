"""Whether an answer has the input's tokens, and where the two part if it does not."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sharedtask.errors import quote
from sharedtask.kinds.tagging.conll import Sentence
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import normal

# No token can hold a line end.
BREAK, END = "\n", "\n\n"
LONGEST_SHIFT = 5
Tokens = tuple[str, ...]


def _flat(sentences: Iterable[Sequence[str]]) -> list[str]:
    return [*(token for sentence in sentences for token in (*sentence, BREAK)), END]


def _shifted(found: list[str], wanted: list[str], place: int) -> bool:
    """Whether the tokens from here on are the right ones in the wrong places."""
    if found[place + 1] == wanted[place + 1]:
        return False
    if found[place] == wanted[place + 1] or found[place + 1] == wanted[place]:
        return True
    return any(
        one[place : place + 2] == other[place + shift : place + shift + 2]
        for one, other in ((found, wanted), (wanted, found))
        for shift in range(2, LONGEST_SHIFT + 1)
    )


def _parting(found: list[str], wanted: list[str]) -> int | None:
    """The first of the differing places that lead up to a shift or a misplaced sentence break."""
    start = None
    for place, (token, right) in enumerate(zip(found, wanted, strict=False)):
        boundary = BREAK in (token[:1], right[:1])
        if token.casefold() == right.casefold() or not (token or boundary):
            start = None
            continue
        if start is None:
            start = place
        if boundary or _shifted(found, wanted, place):
            return start
    return None


def _described(token: str) -> str:
    special = {BREAK: "the end of a sentence", END: "no more sentences", "": "a tag"}
    return special.get(token, quote(token))


def _stretches(found: Sequence[Tokens], wanted: Sequence[Tokens]) -> Iterator[tuple[range, range]]:
    """Sentences of the answer and of the input that belong together, so that one slip hides no other."""
    times = Counter(wanted)
    places = {tokens: place for place, tokens in enumerate(wanted) if times[tokens] == 1}
    start, wanted_start = 0, 0
    ends = [(end, places[tokens] + 1) for end, tokens in enumerate(found, 1) if tokens in places]
    for end, wanted_end in [*ends, (len(found), len(wanted))]:
        if wanted_end <= wanted_start and end < len(found):
            continue
        own, theirs = range(start, end), range(wanted_start, wanted_end)
        if len(own) == len(theirs):
            yield from ((range(a, a + 1), range(b, b + 1)) for a, b in zip(own, theirs, strict=True))
        else:
            yield own, theirs
        start, wanted_start = end, max(wanted_start, wanted_end)


def _check_order(
    sentences: list[Sentence], found: Sequence[Tokens], wanted: Sequence[Tokens], problems: Problems
) -> bool:
    """Whether every sentence that is one of the input's is in its place."""
    if len(found) != len(wanted):
        return True
    numbers = {tokens: number for number, tokens in enumerate(wanted, 1)}
    moved = [
        (number, numbers[tokens])
        for number, (tokens, right) in enumerate(zip(found, wanted, strict=True), 1)
        if tokens in numbers and " ".join(tokens).casefold() != " ".join(right).casefold()
    ]
    # One short sentence may equal another by a slip of spelling.
    moved = [pair for pair in moved if len(moved) > 1 or len(found[pair[0] - 1]) > 2]
    for number, other in moved:
        problems.error(
            f"the file parts from the input here: its sentence {number} is the input's sentence {other}. "
            "Keep the sentences in the order of the input.",
            sentences[number - 1].lines[0],
            "order",
        )
    return not moved


def _only_numbers(sentences: Sequence[Tokens]) -> bool:
    return all(token.isdecimal() for tokens in sentences for token in tokens)


def check_tokens(sentences: list[Sentence], expected: Sequence[Sequence[str]], problems: Problems) -> None:
    found = [tuple(map(normal, sentence.tokens)) for sentence in sentences]
    wanted = [tuple(map(normal, tokens)) for tokens in expected]
    if _only_numbers(found) and not _only_numbers(wanted):
        found = [("",) * len(tokens) for tokens in found]
    if found == wanted or not _check_order(sentences, found, wanted, problems):
        return
    last_line = sentences[-1].lines[-1] + 1 if sentences else None
    for own, theirs in _stretches(found, wanted):
        given, right = _flat(found[n] for n in own), _flat(wanted[n] for n in theirs)
        lines = [line for n in own for line in (*sentences[n].lines, sentences[n].lines[-1] + 1)]
        if (place := _parting(given, right)) is not None:
            problems.error(
                f"the file parts from the input here, in sentence "
                f"{theirs.start + right[:place].count(BREAK) + 1}: it has {_described(given[place])} where "
                f"the input has {_described(right[place])}. "
                "Keep every token and blank line of the input, and add none.",
                lines[min(place, len(lines) - 1)] if lines else last_line,
                "parting",
            )
            continue
        for line, token, original in zip(lines, given, right, strict=False):
            if token and token != original:
                problems.warning(
                    f"the token {quote(token)} is {quote(original)} in the input.", line, "token"
                )
