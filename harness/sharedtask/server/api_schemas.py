"""What the API takes and gives. These names are an interface."""

from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema
from pydantic import BaseModel, ConfigDict


class TableNames(Schema):
    task: str
    dataset: str | None = Field(
        None, description="Needed where no file's name gives it. `all` is every dataset"
    )
    variant: str | None = Field(None, description="Needed where the task has more than one")
    phase: str | None = Field(None, description="Needed where more than one is open")


class NewSubmission(TableNames):
    id: str = Field(description="The team's name for this run. Using it again makes a revision")
    description: str = ""


class Given(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Refusal(Given):
    detail: str = Field(description="What is wrong, and what to do")


class Problem(Given):
    file: str
    severity: Literal["error", "warning"]
    line: int | None
    message: str


class Receipt(Given):
    id: str
    state: Literal["queued", "running", "accepted", "invalid", "failed", "error"]
    received: datetime = Field(description="When the upload ended")
    sha256: str = Field(description="Of the one file, or of what sha256sum prints for the files, by name")
    phase: str
    task: str
    dataset: str = Field(description="`all` where the files answer several")
    variant: str | None
    run_id: str = Field(description="The id that the team gave")
    check: bool = Field(description="Whether this is a free check, which stores no run")


class Result(Receipt):
    place: int | None = Field(description="Its place in the queue, from 1")
    run: str | None = Field(description="The run's name in the tables")
    message: str
    problems: list[Problem]
    withheld: bool = Field(description="Whether its problems and logs are withheld")
    unscored: bool = Field(description="Whether its run is stored, and waits for the task's truth")
    scores: dict[str, float | None] | None = Field(description="Null where they are not shown")
    scored_again: bool = Field(description="Whether the data or the scorer has changed since it was sent")
    replaced: bool = Field(description="Whether a later submission of this id has taken its place")
    withdrawn: bool = Field(description="Whether its run is withdrawn")
    cancelled: bool = Field(description="Whether the organiser cancelled it")


class Submission(Result):
    parts: list[Result] = Field(description="Where the files answer several datasets, the result for each")


class Correction(Given):
    published: datetime
    reason: str
    verdict: str
    notes: list[str]
    rows: list[dict[str, Any]]


class Leaderboard(Given):
    phase: str
    task: str
    dataset: str
    variant: str | None
    released: bool
    verdict: str
    notes: list[str]
    rows: list[dict[str, Any]] = Field(description="As `sharedtask table --format json` gives them")
    corrections: list[Correction] = Field(description="Of a released table, the earliest first")


class TableLimits(Given):
    phase: str
    task: str
    dataset: str
    variant: str | None
    opens: datetime | None
    closes: datetime | None = Field(description="With any time that the organiser granted")
    open: bool
    accepts: list[str]
    left_today: int | None = Field(description="Null is no limit. A day starts at 00:00 UTC")
    left_total: int | None


class Quota(Given):
    task: str
    name: str
    seconds_left: float


class Question(Given):
    key: str
    text: str
    choices: list[str]
    required: bool
    public: bool


class Me(Given):
    team: str
    questions: list[Question]
    limits: list[TableLimits]
    installs: bool = Field(description="Whether the site installs a program's own requirements")
    failures_left_this_hour: int
    checks_left_this_hour: int
    annealers: list[str] = Field(description="The types that the server offers")
    quotas: list[Quota]
    notices: list[str]
