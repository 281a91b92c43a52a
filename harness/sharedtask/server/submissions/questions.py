"""The organiser's questions, which are asked with each submission."""

from collections.abc import Mapping

from sharedtask.errors import match, printable, quote, some
from sharedtask.intake.describing import tag_value
from sharedtask.phases.settings import Question
from sharedtask.server.live import schedule
from sharedtask.server.refusals import RefusalError


def _checked(question: Question, written: str) -> str:
    answer, asked = tag_value(written), f"{quote(question.text, 200)} ({question.key})"
    choices = f" Choose from: {some(question.choices, 30)}." if question.choices else ""
    if not answer:
        if question.required:
            raise RefusalError(422, f"Answer the question {asked}.{choices}")
        return ""
    if question.choices:
        if chosen := match(answer, question.choices):
            return chosen
        raise RefusalError(422, f"{quote(answer)} is no answer to the question {asked}.{choices}")
    if len(answer) > question.longest or printable(answer) != answer:
        raise RefusalError(
            422, f"Answer the question {asked} in at most {question.longest:,} printable characters."
        )
    return answer


def checked_answers(fields: Mapping[str, object]) -> dict[str, str]:
    given = {name.casefold(): str(value) for name, value in fields.items()}
    answers = {q.key: _checked(q, given.get(q.key.casefold(), "")) for q in schedule().site.questions}
    return {key: answer for key, answer in answers.items() if answer}


def as_tags(answers: Mapping[str, str]) -> list[tuple[str, str]]:
    """An empty one removes the answer that an earlier revision gave."""
    public = [question for question in schedule().site.questions if question.public]
    return [(q.key, answers.get(q.key, "")[: q.longest]) for q in public]
