"""What the annealer's routes take and give. These names are an interface."""

from datetime import datetime
from typing import Any, Literal

from ninja import Schema
from pydantic import Field

from sharedtask.server.api_schemas import Given


class AnnealingQuery(Schema):
    task: str
    type: Literal["S", "E", "Q", "H"] = "S"
    ask: Literal["sample", "clique", "properties"] = "sample"


class AnnealingProblem(Given):
    id: str = Field(description="Of the request. It is not the one to cite")
    state: Literal["queued", "running", "accepted", "invalid", "error"]
    received: datetime
    task: str
    type: str
    problem_id: str | None = Field(description="The id to cite in a run file")
    label: str
    variables: int | None
    time_us: float | None
    charged_us: float | None
    message: str


class AnnealingResult(AnnealingProblem):
    result: dict[str, Any] | None = Field(description="It is kept for a day")
