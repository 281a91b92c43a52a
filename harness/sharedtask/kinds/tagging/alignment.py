"""Whether an answer has the input's tokens, and where the two part if it does not."""

from collections.abc import Iterable, Sequence

from sharedtask.errors import quote
from sharedtask.kinds.tagging.conll import Sentence
from sharedtask.reading.problems import Problems, UnreadableError

# No token can hold a line end.
BREAK, END = "\n", "\n\n"
LONGEST_SHIFT = 5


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


def check_tokens(sentences: list[Sentence], expected: Sequence[Sequence[str]], problems: Problems) -> None:
    found, wanted = _flat(sentence.tokens for sentence in sentences), _flat(expected)
    lines = [line for sentence in sentences for line in (*sentence.lines, sentence.lines[-1] + 1)]
    if (place := _parting(found, wanted)) is not None:
        raise UnreadableError(
            f"the file parts from the input here, in sentence {wanted[:place].count(BREAK) + 1}: it has "
            f"{_described(found[place])} where the input has {_described(wanted[place])}. "
            "Keep every token and blank line of the input, and add none.",
            lines[min(place, len(lines) - 1)] if lines else None,
        )
    numbers = {tuple(tokens): number for number, tokens in enumerate(expected, 1)}
    for number, (sentence, tokens) in enumerate(zip(sentences, expected, strict=True), 1):
        differing = [
            (line, token, right)
            for line, token, right in zip(sentence.lines, sentence.tokens, tokens, strict=True)
            if token and token != right
        ]
        other = numbers.get(tuple(sentence.tokens))
        if (
            other
            and any(token.casefold() != right.casefold() for _, token, right in differing)
            and len(tokens) > 2
        ):
            raise UnreadableError(
                f"the file parts from the input here: its sentence {number} is the input's sentence {other}. "
                "Keep the sentences in the order of the input.",
                differing[0][0],
            )
        for line, token, right in differing:
            problems.warning(f"the token {quote(token)} is {quote(right)} in the input.", line, "token")
