"""How a language is split into words for BLEU and TER, as sacrebleu's command does it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sharedtask.errors import SharedTaskError

TOKENIZERS = {
    **dict.fromkeys(("zh", "zho", "cmn", "yue", "chinese"), "zh"),
    **dict.fromkeys(("ja", "jpn", "japanese"), "ja-mecab"),
    **dict.fromkeys(("ko", "kor", "korean"), "ko-mecab"),
    # sacrebleu has no tokenizer of its own for these, which have no spaces between words either.
    **dict.fromkeys(("th", "tha", "thai", "lo", "lao", "km", "khm", "khmer"), "char"),
    **dict.fromkeys(("my", "mya", "burmese", "bo", "bod", "tibetan"), "char"),
}
SEGMENTS_PROBED = 2000
_CHINESE_OR_JAPANESE = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
# With Thai, Lao, Tibetan, Burmese and Khmer.
UNSPACED = re.compile(f"[{_CHINESE_OR_JAPANESE}\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff]")
_HAN_OR_KANA = re.compile(f"[{_CHINESE_OR_JAPANESE}]")


@dataclass(frozen=True)
class Splitting:
    tokenize: str
    asian_support: bool
    """TER then normalises the text, and splits Chinese characters and kana."""
    unspaced: bool

    def check(self, measure: str) -> None:
        """Without spaces, a whole sentence would be one word."""
        advice = 'Set language in [protocol], such as language = "zh"'
        if self.unspaced and measure == "BLEU" and self.tokenize == "13a":
            raise SharedTaskError(
                f"The references have no spaces between their words, so BLEU with the tokenizer "
                f'{self.tokenize} would be near 0. {advice}, and leave out tokenize or set it to "char".'
            )
        if self.unspaced and measure == "WER":
            raise SharedTaskError(
                "The references have no spaces between their words, so WER would count whole sentences. "
                "Use CER."
            )
        if self.unspaced and measure == "TER" and not self.asian_support:
            raise SharedTaskError(
                "The references have no spaces between their words, so TER would count whole sentences. "
                f"{advice}. TER can split only Chinese and Japanese, so use chrF for other such languages."
            )


def usual_tokenizer(language: str | None) -> str:
    """`language` is a code such as `zh`, `zh-TW` or `zho_Hans`."""
    return TOKENIZERS.get(re.split("[-_]", (language or "").casefold())[0], "13a")


def splitting(language: str | None, tokenize: str, references: Sequence[str]) -> Splitting:
    text = " ".join(references[:SEGMENTS_PROBED])
    letters, words = len(UNSPACED.findall(text)), len(text.split())
    # Text that was split into words beforehand has few such letters in each.
    unspaced = 3 * letters > len(text) and letters > (3 if _HAN_OR_KANA.search(text) else 8) * words
    asian = bool({usual_tokenizer(language), tokenize} & {"zh", "ja-mecab"})
    return Splitting(tokenize, asian, unspaced)
