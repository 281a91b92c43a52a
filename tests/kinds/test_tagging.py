"""The kind `tagging`."""

import random

import pytest
from seqeval import metrics
from seqeval.scheme import IOB2, IOBES

from sharedtask import SharedTaskError
from support import by_run, messages, spec, write

GOLD = (
    "Ada B-PER\nKing I-PER\nleft O\nRome B-LOC\n. O\n\n"
    "# O\nShe O\nsaw O\nOslo B-LOC\n\nIt O\nrained O\nall O\nday O\n"
)


def task(gold=GOLD, measures=("span-F1",), protocol="", keys=""):
    write("tasks/gold.conll", gold)
    return spec("tagging", list(measures), f'gold = "gold.conll"\n{keys}', tables=f"[protocol]\n{protocol}")


def scores(campaign, answer):
    added = campaign.add("t", write("run.conll", answer))
    assert added["valid"].all(), messages(added)
    return by_run(campaign.table("t"))["run"]


def as_conll(sentences):
    return "\n".join("".join(f"w{n}\t{tag}\n" for n, tag in enumerate(tags)) for tags in sentences)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("scheme", [IOB2, IOBES])
def test_any_sequence_of_tags_scores_as_in_seqeval(campaign, scheme, strict):
    draw, prefixes = random.Random(0), "BI" if scheme is IOB2 else "BIES"
    shapes = ["B", "BI", "BII"] if scheme is IOB2 else ["S", "BE", "BIE"]
    spans = [["O"], *([f"{prefix}-{name}" for prefix in shape] for shape in shapes for name in ("X", "Y-Z"))]
    tags = ["O", *(f"{prefix}-{name}" for prefix in prefixes for name in ("X", "Y-Z"))]
    gold = [[tag for span in draw.choices(spans, k=4) for tag in span] for _ in range(300)]
    given = [[tag if draw.random() < 0.7 else draw.choice(tags) for tag in sentence] for sentence in gold]
    mode = {"mode": "strict", "scheme": scheme} if strict else {}
    expected = {
        "span-F1": metrics.f1_score(gold, given, **mode),
        "span-P": metrics.precision_score(gold, given, **mode),
        "span-R": metrics.recall_score(gold, given, **mode),
        "span-F1(type=Y-Z)": metrics.f1_score(gold, given, average=None, **mode)[1],
        "token-accuracy": metrics.accuracy_score(gold, given),
    }
    task(as_conll(gold), expected, f"strict = {str(strict).lower()}")
    found = scores(campaign, as_conll(given))
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff\n" + text.replace(" ", "\t").replace("\n\n", "\n\t\n\n").replace("\n", "\r\n"),
        lambda text: "-DOCSTART- -X- O\n\n# id = 1\n" + text.replace(" ", " NNP O "),
        lambda text: "\n".join(line.rpartition(" ")[2] for line in text.split("\n")),
        lambda text: text.replace("B-PER", "b_per"),
    ],
    ids=["untidy", "more columns and comments", "tags alone", "respelled tag"],
)
def test_every_form_of_an_answer_scores_the_same(campaign, change):
    task()
    assert scores(campaign, change(GOLD.replace("Oslo B-LOC", "Oslo O")))["span-F1"] == pytest.approx(0.8)


def each_line(text, change):
    """`change` takes a token's number in its sentence, the token and its tag."""
    blocks = [[line.split() for line in block.splitlines()] for block in text.split("\n\n")]
    return "\n".join("".join(change(n, *row) + "\n" for n, row in enumerate(rows, 1)) for rows in blocks)


LAYOUTS = {
    "header": lambda text: "word label\n" + text,
    "title": lambda text: "My run\n\ntoken\ttag\n" + text,
    "tag first": lambda text: "tag token\n" + each_line(text, lambda n, token, tag: f"{tag} {token}"),
    "quoted": lambda text: each_line(text, lambda n, token, tag: f'"{token}"\t"{tag}"'),
    "numbers": lambda text: each_line(text, lambda n, token, tag: f"{n}\t{token}\t{tag}"),
    "further columns": lambda text: each_line(text, lambda n, token, tag: f"{n}\t{token}\t{tag}\t_\t0.9"),
    "phrases": lambda text: each_line(text, lambda n, token, tag: f"{token} NN B-NP {tag}"),
    "csv": lambda text: "token,tag\n" + text.replace(" ", ",").replace("\n\n", "\n,\n"),
    "comments": lambda text: "#doc7\n" + text.replace("\n\nIt", "\n\n# text = It rained\nIt"),
    "BILOU": lambda text: text.replace("I-PER", "L-PER").replace("B-LOC", "U-LOC"),
    "BMES": lambda text: text.replace("I-PER", "E-PER").replace("B-LOC", "S-LOC"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_the_gold_and_the_answer_scores_the_same(campaign, layout):
    task(LAYOUTS[layout](GOLD))
    answer = LAYOUTS[layout](GOLD.replace("Oslo B-LOC", "Oslo O"))
    assert scores(campaign, answer)["span-F1"] == pytest.approx(0.8)
    assert not messages(campaign.validate("t", "run.conll"))
    assert not messages(campaign.validate("t", write("plain.conll", GOLD)), "error")


def test_of_two_columns_of_tags_the_spec_names_one(campaign):
    def nested(text):
        return "n word outer inner\n" + each_line(text, lambda n, token, tag: f"{n} {token} {tag} O")

    task(nested(GOLD))
    with pytest.raises(SharedTaskError, match=r"columns 3 and 4 each hold tags\. Set tag_column"):
        campaign.validate("t", write("run.txt", GOLD))
    task(nested(GOLD), keys='tag_column = "outer"\ntoken_column = 2')
    assert scores(campaign, nested(GOLD.replace("Oslo B-LOC", "Oslo O")))["span-F1"] == pytest.approx(0.8)


def test_every_mistake_is_told_at_once_in_line_order(campaign):
    task()
    answer = GOLD.replace("left O\n", "").replace("saw O", "saw what").replace("all O\n", "all O\nof O\n")
    (found,) = campaign.validate("t", write("run.txt", answer))["problems"]
    assert [problem["line"] for problem in found] == [3, 8, 14]


def test_a_respelled_token_is_a_warning(campaign):
    task()
    found = campaign.add("t", write("run.txt", GOLD.replace("Rome", "Roma")))
    assert found["valid"].all() and messages(found) == "4: the token 'Roma' is 'Rome' in the input."


@pytest.mark.parametrize(
    ("old", "new", "line", "difference"),
    [
        ("left O\n", "", 3, "'Rome' where the input has 'left'"),
        ("She O\n", "She O\nthen O\n", 9, "'then' where the input has 'saw'"),
        ("King I-PER\n", "Ki I-PER\nng I-PER\n", 2, "'Ki' where the input has 'King'"),
        (
            "King I-PER\nleft O\nRome B-LOC\n",
            "left O\nRome B-LOC\ntoday O\n",
            2,
            "'left' where the input has 'King'",
        ),
        (". O\n\n", ". O\n", 6, "'#' where the input has the end of a sentence"),
        ("saw O\n", "\nsaw O\n", 9, "the end of a sentence where the input has 'saw'"),
        ("\nIt O\nrained O\nall O\nday O\n", "", 11, "no more sentences where the input has 'It'"),
        ("day O\n", "day O\n\nMore O\n", 17, "'More' where the input has no more sentences"),
    ],
)
def test_a_lost_or_added_token_is_an_error_at_the_first_line_that_differs(
    campaign, old, new, line, difference
):
    task()
    found = messages(campaign.validate("t", write("run.txt", GOLD.replace(old, new))))
    assert found.startswith(f"{line}: the file parts from the input here") and difference in found


def test_sentences_of_one_length_in_another_order_are_an_error(campaign):
    first, second = ("".join(f"{letter}{n} O\n" for n in range(8)) for letter in "ab")
    task(f"{first}\n{second}")
    found = messages(campaign.validate("t", write("run.txt", f"{second}\n{first}")))
    assert "1: the file parts from the input here: its sentence 1 is the input's sentence 2" in found


def test_a_type_that_the_data_lacks_counts_as_wrong_and_what_is_no_tag_is_an_error(campaign):
    task(measures=["span-P"])
    assert "12: the last column, 'MISC', is not a tag" in messages(
        campaign.validate("t", write("bad.txt", GOLD.replace("It O", "It MISC"))), "error"
    )
    assert scores(campaign, GOLD.replace("It O", "It B-MISC"))["span-P"] == 0.75


def test_strict_rules_refuse_what_they_would_silently_drop(campaign):
    task(protocol="strict = true")
    assert "has BIOES tags" in messages(
        campaign.validate("t", write("run.txt", GOLD.replace("B-LOC", "S-LOC")))
    )
    task(GOLD.replace("Rome B", "Rome I"), protocol="strict = true")
    with pytest.raises(SharedTaskError, match=r"gold\.conll:4: the span that starts here is not well-formed"):
        campaign.add("t", write("run.txt", GOLD))


def test_wnut17_comes_out_as_seqeval_gives_it(real_campaign, real_data):
    assert real_campaign.add("tagging", real_data / "wnut17" / "runs", dataset="wnut17")["valid"].all()
    found = {name: row["span-F1"] for name, row in by_run(real_campaign.table("tagging")).items()}
    expected = {"arcada": 0.399786, "flytxt": 0.383546, "mic-cis": 0.370558, "sjtu_adapt": 0.404208}
    assert found == pytest.approx({**expected, "uh_ritual": 0.418632}, abs=5e-7)
