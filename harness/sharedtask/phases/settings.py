"""campaign.toml: a campaign's phases, and the settings of its site."""

import copy
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from sharedtask.errors import SharedTaskError, choose, match, quote
from sharedtask.model.records import LONGEST_TAG, MOST_TAGS, Run
from sharedtask.model.spec import Bytes, Name, Settings, TomlFile

CAMPAIGN_FILE = "campaign.toml"
UNLIMITED = "unlimited"
SECRECY = ("public", "own", "blind")
LONGEST_ANSWER = 2000
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
FORM_FIELDS = ("task", "dataset", "variant", "phase", "id", "description", "file", "key", "check")
# What a phase with `after` takes from that phase, unless it has these keys itself.
INHERITED = ("tasks", "accepts", "input")


def _moment(written: object) -> object:
    example = "2027-04-30T23:59:59-12:00 or 2027-05-01T12:00:00Z"
    if isinstance(written, str):
        try:
            written = datetime.fromisoformat(written)
        except ValueError:
            raise ValueError(f"{quote(written)} is not a time. Write it like {example}") from None
    if not isinstance(written, datetime) or written.tzinfo is None:
        raise ValueError(f"give the date, the time and its offset from UTC, like {example}")
    return written


def _limit(written: object) -> object:
    if isinstance(written, str) and written.strip().casefold() == UNLIMITED:
        return UNLIMITED
    if type(written) is not int or written < 1:
        raise ValueError(f'give a whole number from 1, or "{UNLIMITED}"')
    return written


Moment = Annotated[datetime, BeforeValidator(_moment)]
Limit = Annotated[int | Literal["unlimited"], BeforeValidator(_limit)]
Counts = Literal["chosen", "latest", "best"]


class Phase(Settings):
    """As it is written. `Rules` fills in the keys that are None."""

    name: Name
    tasks: list[str] = Field(min_length=1)
    opens: Moment | None = None
    closes: Moment | None = None
    accepts: list[Literal["file", "program"]] = Field(["file"], min_length=1)
    input: Literal["public", "hidden"] | None = None
    per_day: Limit | None = None
    total: Limit | None = None
    scores: Literal["public", "own", "blind"] = "public"
    public_share: float | None = Field(None, gt=0, le=1)
    counts: Counts | None = None
    after: Name | None = None
    programs_from: Name | None = None
    downloads: list[str] = Field([], description="Files for the phase's teams, such as a starting kit")

    @model_validator(mode="after")
    def _opens_first(self) -> Self:
        if self.opens and self.closes and self.closes <= self.opens:
            raise ValueError("the phase closes before it opens")
        return self

    def covers(self, task: str, dataset: str) -> bool:
        names = (task.casefold(), f"{task}/{dataset}".casefold())
        return any(written.casefold() in names for written in self.tasks)

    @property
    def strictness(self) -> tuple[int, float]:
        return SECRECY.index(self.scores), -(self.public_share or 1)


# The one phase of a campaign that lists none. It covers every task, and its runs record no phase.
OPEN = Phase(name="open", tasks=["all"])


class SiteLimits(Settings):
    upload: Bytes = Field(2 * 10**9, description="The size of one submission, as it is sent")
    failures_per_hour: int = Field(60, gt=0, description="For each team")
    checks_per_hour: int = Field(120, gt=0, description="For each team")
    waiting: int = Field(200, gt=0, description="A team's submissions that have not ended")
    scoring_seconds: float = Field(900, gt=0, le=10**7, description="To unpack, check and score one")
    scoring_memory: Bytes | None = Field(None, description="For each worker. Unset: half of the machine's")
    annealing_problem_seconds: float = Field(900, gt=0, le=10**6, description="To solve one problem")


class Question(Settings):
    """Asked with each submission."""

    key: str = Field(pattern=r"^\w[\w-]{0,39}$")
    text: str = Field(min_length=1, max_length=500)
    choices: list[Annotated[str, Field(min_length=1)]] = Field([])
    required: bool = False
    public: bool = False

    @property
    def longest(self) -> int:
        """A public answer becomes a tag."""
        return LONGEST_TAG if self.public else LONGEST_ANSWER

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.key.casefold() in FORM_FIELDS:
            raise ValueError(f"a submission has a field {quote(self.key)} already. Choose another key")
        if any(len(choice) > self.longest or not choice.isprintable() for choice in self.choices):
            raise ValueError(f"each choice has at most {self.longest} printable characters")
        return self


class Site(Settings):
    title: str = "Shared task"
    about: str | None = None
    logo: str | None = None
    contact: str | None = Field(None, pattern=r"^(https?://\S+|[^\s@:]+@[^\s@:]+)$")
    pages: list[str] = Field([])
    terms: str | None = None
    questions: list[Question] = Field([], max_length=MOST_TAGS)
    registration: Literal["open", "approval", "closed"] = "approval"
    annealers: list[Literal["S", "E", "Q", "H"]] = Field(["S"], description="The types that teams may use")
    limits: SiteLimits = Field(default_factory=SiteLimits)
    phases: list[dict[str, Any]] = Field([])

    @field_validator("questions")
    @classmethod
    def _keys_differ(cls, questions: list[Question]) -> list[Question]:
        if len({question.key.casefold() for question in questions}) < len(questions):
            raise ValueError("two questions have the same key. Change one")
        return questions

    def question_text(self, key: str) -> str:
        return next((question.text for question in self.questions if question.key == key), key)


@dataclass(frozen=True)
class Membership:
    """Which of a table's runs are those of one phase."""

    phase: str | None = None
    strictest: str | None = None
    """The phase of the runs that recorded none."""

    def has(self, run: Run) -> bool:
        if run.origin == "baseline":
            return True
        return (run.phase or self.strictest or "").casefold() == (self.phase or "").casefold()


class CampaignFile:
    """The checked content of campaign.toml."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.file = TomlFile(path, text)
        self.site = self.file.check(Site)
        self.phases: list[Phase] = []
        for number in range(len(self.site.phases)):
            phase = self._phase_at(number)
            if any(phase.name.casefold() == earlier.name.casefold() for earlier in self.phases):
                raise self._part(number).error("two phases have this name. Change one.", "phases", "name")
            self.phases.append(phase)

    @classmethod
    def at(cls, root: Path) -> Self:
        path = root / CAMPAIGN_FILE
        return cls(path, None if path.exists() else "")

    def _part(self, number: int) -> TomlFile:
        """The file as if it had this phase alone, so that an error gives a line of this phase."""
        part = copy.copy(self.file)
        part.values = {"phases": self.site.phases[number]}
        text = self.file.text
        starts = [found.start() for found in re.finditer(r"(?m)^[ \t]*\[\[\s*phases\s*\]\]", text)]
        if len(starts) == len(self.site.phases):
            start, end = [*starts, len(text)][number : number + 2]
            part.text = "\n" * text.count("\n", 0, start) + text[start:end]
        return part

    def _phase_at(self, number: int) -> Phase:
        part, written = self._part(number), self.site.phases[number]
        if isinstance(after := written.get("after"), str):
            earlier = self._above(after, "after", part)
            inherited = earlier.model_dump(include=set(INHERITED), exclude_none=True)
            part.values = {"phases": inherited | written | {"after": earlier.name}}
        return self._with_source(part.check(Phase, "phases"), part)

    def _above(self, written: str, key: str, part: TomlFile) -> Phase:
        above = {phase.name: phase for phase in self.phases}
        if (name := match(written, above)) is None:
            raise part.error(f"no phase above this one is called {quote(written)}.", "phases", key)
        return above[name]

    def _with_source(self, phase: Phase, part: TomlFile) -> Phase:
        """With `programs_from` checked, and spelt as that phase's name is."""
        if phase.programs_from is None:
            return phase
        source = self._above(phase.programs_from, "programs_from", part)
        for each in (source, phase):
            if "program" not in each.accepts:
                message = f'the phase {quote(each.name)} takes no programs. Add "program" to its accepts.'
                raise part.error(message, "phases", "programs_from")
        return phase.model_copy(update={"programs_from": source.name})

    def error(self, phase: Phase, key: str, message: str) -> SharedTaskError:
        return self._part(self.phases.index(phase)).error(message, "phases", key)

    def phase(self, name: str) -> Phase:
        named = {phase.name: phase for phase in self.phases}
        return named[choose("phase", name, named)]

    def followed(self, phase: Phase, task: str, dataset: str) -> Phase | None:
        """The phase to whose official table this one adds late runs."""
        earlier = self.phase(phase.after) if phase.after else None
        if earlier is None or not earlier.covers(task, dataset):
            return None
        return self.followed(earlier, task, dataset) or earlier

    def strictest(self, task: str, dataset: str) -> Phase | None:
        """The table's phase that shows the least, late ones aside. Of equals, it is the last in the file."""
        covering = [phase for phase in reversed(self.phases) if phase.covers(task, dataset)]
        in_time = [phase for phase in covering if not self.followed(phase, task, dataset)]
        return max(in_time, key=lambda phase: phase.strictness, default=None)

    def membership(self, task: str, dataset: str, asked: str | None = None) -> Membership:
        """The phase of this table that was asked for, or else its strictest."""
        strictest = self.strictest(task, dataset)
        default = strictest.name if strictest else None
        if asked is None:
            return Membership(default, default)
        phase = self.phase(asked)
        if not phase.covers(task, dataset):
            raise SharedTaskError(f"The phase {quote(phase.name)} does not have task {task} on {dataset}.")
        return Membership(phase.name, default)
