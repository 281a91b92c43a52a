"""What the store holds of calls to a language model."""

import json

from pydantic import Field

from sharedtask.model.records import CaseRecord, Record, Run

JSON, EVENTS = "application/json", "text/event-stream"


class Reply(Record):
    """As the program gets it."""

    status: int = 200
    media_type: str = JSON
    text: str
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def error(cls, status: int, message: str, code: str | None = None) -> "Reply":
        """In the form that OpenAI's client reads."""
        error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
        return cls(status=status, text=json.dumps({"error": error}))


class Spending(Record):
    calls: int
    input_tokens: int
    output_tokens: int
    models: list[str]
    transcript: str | None = None
    """The sha256 of the private file with the calls."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class CaseGateway(Record):
    language_model: Spending | None = None


class RunGateway(Record):
    """The terms on which a program ran."""

    language_models: list[str] = Field([])
    token_budget: int | None = None


def spending_of(case: CaseRecord) -> Spending | None:
    return case.extra(CaseGateway).language_model


def spendings(run: Run) -> list[Spending]:
    return list(filter(None, map(spending_of, run.cases.values())))


def tokens_of(run: Run | None) -> int | None:
    """Over all cases. None where nothing was metered, as for a run file."""
    if run is None or "language_models" not in (run.model_extra or {}):
        return None
    return sum(spending.tokens for spending in spendings(run))
