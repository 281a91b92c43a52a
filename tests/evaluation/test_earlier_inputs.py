"""Answers to an input that the organiser has since corrected."""

import pytest

from support import by_run, messages, spec, write

WORDS = ["ant", "bee", "cat", "dog", "eel", "fox"]
LABELS = dict(zip(WORDS, ["x", "y", "y", "x", "x", "y"], strict=True))


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def numbered(words, keys=""):
    write("tasks/gold.csv", lines(["text,label", *(f"an {word},{LABELS[word[:3]]}" for word in words)]))
    spec("classification", ["accuracy"], f'gold = "gold.csv"\n{keys}')
    return lines(LABELS[word[:3]] for word in words)


def with_ids(words):
    write("tasks/gold.csv", lines(["id,text,label", *(f"{w[:3]},{w},{LABELS[w[:3]]}" for w in words)]))
    spec("classification", ["accuracy"], 'gold = "gold.csv"')
    return lines(f"{word[:3]},{LABELS[word[:3]]}" for word in words)


def sentences(words):
    text = lines(f"an O\n{word} B-{LABELS[word[:3]]}\n" for word in words)
    write("tasks/gold.conll", text)
    spec("tagging", ["span-F1"], 'gold = "gold.conll"')
    return text


def segments(words):
    write("tasks/source.txt", lines(words))
    write("tasks/ref.txt", lines(word[:3] for word in words))
    spec("generation", ["chrF"], 'references = ["ref.txt"]\nsource = "source.txt"')
    return lines(word[:3] for word in words)


PERFECT = {
    numbered: ("accuracy", 1),
    with_ids: ("accuracy", 1),
    sentences: ("span-F1", 1),
    segments: ("chrF", 100),
}
CHANGES = {
    "dropped": ["ant", "cat", "dog", "eel", "fox"],
    "sorted anew": WORDS[::-1],
    "corrected and dropped": ["ant", "bees", "cat", "eel", "fox"],
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("task", PERFECT)
def test_a_stored_answer_follows_its_items(campaign, task, change):
    campaign.add("t", write("run.txt", task(WORDS)))
    task(CHANGES[change])
    campaign.accept("t")
    measure, best = PERFECT[task]
    assert by_run(campaign.table("t"))["run"][measure] == pytest.approx(best)
    assert set(campaign.verify("t")["result"]) == {"same"}


@pytest.mark.parametrize("task", PERFECT)
def test_an_upload_for_the_earlier_input_is_valid_with_a_warning(campaign, task):
    answer = task(WORDS)
    campaign.add("t", write("first.txt", answer))
    task(CHANGES["dropped"])
    assert "answers an earlier input" in messages(campaign.add("t", write("late.txt", answer)), "warning")
    assert not campaign.validate("t", write("bad.txt", answer * 2))["valid"].any()
    task(["ant", "cat", "dog", "fox"])
    campaign.accept("t")
    measure, best = PERFECT[task]
    assert list(campaign.table("t")[measure]) == pytest.approx([best] * 2)


def test_shuffling_late_misaligns_no_answer(campaign):
    campaign.add("t", write("run.txt", numbered(WORDS)))
    numbered(WORDS, 'order = "shuffle"')
    campaign.accept("t")
    assert list(campaign.table("t")["accuracy"]) == [1]


def test_an_answer_that_lacks_a_new_item_is_refused_with_the_reason(campaign):
    campaign.add("t", write("run.txt", numbered(WORDS[:5])))
    numbered(WORDS[1:])
    assert "1 item of today's cannot be found" in campaign.accept("t").to_csv()
