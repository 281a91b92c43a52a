"""The kind `generation`."""

import csv
import json
import random

import pytest
import sacrebleu

from sharedtask import SharedTaskError
from support import by_run, messages, spec, table_json, write

MEASURES = ["BLEU", "chrF", "TER"]
REFERENCES = [
    ["The cat sat on the mat.", "It rained\u2028all day, again.", "Yes", "We went home early that night."],
    ["A cat was on the mat.", "It was raining all day.", "Sure", "That night we left early."],
]


def lines(segments):
    return "".join(f"{segment}\n" for segment in segments)


def task(references=REFERENCES, protocol=""):
    names = [write(f"tasks/ref{n}.txt", lines(segments)).name for n, segments in enumerate(references)]
    return spec("generation", MEASURES, f"references = {json.dumps(names)}", tables=f"[protocol]\n{protocol}")


@pytest.mark.parametrize("tokenize", ["13a", "char"])
def test_every_answer_scores_as_in_sacrebleu(campaign, tokenize):
    task(protocol=f'tokenize = "{tokenize}"')
    draw, words = random.Random(0), " ".join(REFERENCES[0]).split()
    answers = {
        f"r{n}": [" ".join(draw.choices(words, k=draw.randrange(9))) for _ in range(4)] for n in range(10)
    }
    answers |= {"same": REFERENCES[0], "short": ["cat", "", "", ""], "foreign": ["ßßßß ø ø ø"] * 4}
    added = campaign.add("t", [write(f"{name}.txt", lines(answer)) for name, answer in answers.items()])
    assert added["valid"].all(), messages(added)
    rows = by_run(campaign.table("t"))
    for name, answer in answers.items():
        expected = [
            sacrebleu.corpus_bleu(answer, REFERENCES, tokenize=tokenize).score,
            sacrebleu.corpus_chrf(answer, REFERENCES).score,
            sacrebleu.corpus_ter(answer, REFERENCES).score,
        ]
        assert [rows[name][measure] for measure in MEASURES] == pytest.approx(expected, abs=1e-9), name


def test_the_footer_has_the_signature_and_a_lower_ter_wins(campaign):
    task()
    campaign.add("t", [write("bad.txt", "a\nb\nc\nd\n"), write("good.txt", lines(REFERENCES[1]))])
    table = table_json("t", "--measure", "TER")
    signature = f"nrefs:2|case:mixed|eff:no|tok:13a|smooth:exp|version:{sacrebleu.__version__}"
    assert signature in " ".join(table["notes"])
    assert [row["run"] for row in table["rows"]] == ["good", "bad"]


@pytest.mark.parametrize(
    ("answer", "valid"),
    [
        ("a\n\nc\nd", True),
        ("\nb\nc\n\n", True),
        ("a\r\nb\x85b\r\nc\r\nd\r\n\r\n", True),
        ("a\nb\nc\n", False),
        ("a\n\nb\nc\nd\n", False),
        ("\na\nb\nc\n\n", False),
    ],
)
def test_an_empty_line_is_a_segment(campaign, answer, valid):
    task()
    found = campaign.validate("t", write("run.txt", answer))
    assert found["valid"].all() == valid
    assert valid or "and there are 4 segments" in messages(found)


def scored(campaign, answer):
    added = campaign.add("t", write("run.txt", answer))
    assert added["valid"].all(), messages(added)
    return [by_run(campaign.table("t"))["run"][measure] for measure in MEASURES]


def test_an_empty_further_reference_is_no_reference(campaign):
    task([REFERENCES[0], ["", "It was raining all day.", "", ""]])
    answer, second = (
        ["The cat sat on the", "It rained all day", "Yes", "We"],
        [None, "It was raining all day."],
    )
    references = [REFERENCES[0], [*second, None, None]]
    metrics = (sacrebleu.BLEU(), sacrebleu.CHRF(), sacrebleu.TER())
    expected = [metric.corpus_score(answer, references).score for metric in metrics]
    assert scored(campaign, lines(answer)) == pytest.approx(expected)


def test_the_language_chooses_the_tokenizer_and_text_without_spaces_needs_one(campaign):
    references, answer = (
        [["我们明天去海边散步。", "他把钥匙忘在家里了。"]],
        ["我们今天去海边散步。", "他把书忘在家里了。"],
    )
    task(references)
    with pytest.raises(SharedTaskError, match="Set language"):
        campaign.add("t", write("run.txt", lines(answer)))
    task(references, 'language = "zh-CN"')
    metrics = (
        sacrebleu.BLEU(trg_lang="zh"),
        sacrebleu.CHRF(),
        sacrebleu.TER(normalized=True, asian_support=True),
    )
    expected = [metric.corpus_score(answer, references).score for metric in metrics]
    assert scored(campaign, lines(answer)) == pytest.approx(expected)


def test_a_lone_carriage_return_ends_no_line_and_an_accent_is_the_same_in_either_form(campaign):
    task([["Le café est fermé ce soir.", "Il pleut encore sur la ville."]])
    answer = "Le cafe\u0301 est\rfermé ce soir.\nIl pleut encore sur la ville.\n"
    assert scored(campaign, answer) == pytest.approx([100, 100, 0])


WRAPPED = {
    "tabs": lambda n, text: f"{n}\t{text}",
    "numbers": lambda n, text: f"{n}, {text}",
    "codes": lambda n, text: f"seg-{n} {text}",
    "codes after": lambda n, text: f"{text} (talk_{n})",
    "json lines": lambda n, text: json.dumps({"text": text}),
    "lists": lambda n, text: str([text]),
    "quotes": lambda n, text: f'"{text}"',
    "csv": lambda n, text: f'"{text}"' if "," in text else text,
}


@pytest.mark.parametrize("form", WRAPPED)
def test_what_wraps_the_segments_is_not_scored_unless_the_spec_says_so(campaign, form):
    wrapped = [WRAPPED[form](n, text) for n, text in enumerate(REFERENCES[0])]
    task()
    assert not campaign.validate("t", write("run.txt", lines(wrapped)))["valid"].any()
    task([wrapped])
    with pytest.raises(SharedTaskError, match="verbatim = true"):
        campaign.validate("t", "run.txt")
    task([wrapped], "verbatim = true")
    assert scored(campaign, lines(wrapped))[1] == pytest.approx(100)


def test_references_of_different_lengths_are_refused(campaign):
    task([REFERENCES[0], REFERENCES[1][:3]])
    with pytest.raises(SharedTaskError, match=r"ref1\.txt has 3 lines, and .*ref0\.txt has 4"):
        campaign.add("t", write("run.txt", lines(REFERENCES[0])))


@pytest.mark.parametrize(
    "which", ["all", pytest.param("A", marks=pytest.mark.slow), pytest.param("B", marks=pytest.mark.slow)]
)
def test_wmt22_comes_out_as_published(real_campaign, real_data, which):
    folder = real_data / "wmt22-de-en"
    references = [f"wmt22-de-en/ref.{name}.en" for name in ("AB" if which == "all" else which)]
    spec("generation", ["BLEU", "chrF"], f"references = {json.dumps(references)}")
    assert real_campaign.add("t", folder / "runs")["valid"].all()
    rows = by_run(real_campaign.table("t", reference="Online-A"))
    with (folder / "published.tsv").open() as file:
        published = {
            (r["run"], r["measure"]): float(r["score"]) for r in csv.DictReader(file, delimiter="\t")
        }
    found = {(name, f"{m.lower()}-{which}"): row[m] for name, row in rows.items() for m in ("BLEU", "chrF")}
    assert len(found) == 18 and found == pytest.approx({key: published[key] for key in found}, abs=1e-6)
    if which == "all":
        rows = by_run(
            real_campaign.table("t", reference="Online-A", test="randomisation", family="reference")
        )
        p_values = [rows[name]["p"] for name in ("Lan-Bridge", "Online-B", "Online-G")]
        assert p_values == pytest.approx([0.96, 0.20, 0.06], abs=0.015)
