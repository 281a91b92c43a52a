"""competition.yaml, of Codabench's version 2 or CodaLab's 1.5, in one form."""

import re
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from dateutil import parser
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from sharedtask.errors import SharedTaskError, quote
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import file_text, reading

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
PARTS = ("scoring_program", "ingestion_program", "input_data", "reference_data")


def _zone(name: str | None, offset: int | None) -> int:
    """A name such as CST stands for several zones, and dateutil would take it for UTC."""
    if name and offset is None:
        raise ValueError(name)
    return offset or 0


def _moment(written: object) -> datetime | None:
    """The month comes before the day, a date alone is the midnight that starts it, and the zone is UTC."""
    if written in ("", "null", "None"):
        return None
    if not isinstance(written, date):
        try:
            # dateutil would read UTC-12 as POSIX does, which is 12 hours ahead.
            written = parser.parse(re.sub(r"(?i)(UTC|GMT) ?(?=[+-]\d)", " ", str(written)), tzinfos=_zone)
        except (ValueError, OverflowError):
            raise ValueError(
                f"{quote(written)} is not a date like 12-31-2026 or 2026-12-31 23:59 -12:00"
            ) from None
    moment = written if isinstance(written, datetime) else datetime.combine(written, time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _listed(written: object) -> object:
    if isinstance(written, str):
        return [part.strip() for part in written.split(",") if part.strip()]
    return written if isinstance(written, list) else [written]


def _indexes(written: Any) -> object:
    """Codabench's own dumps may give a task with its place in the phase."""
    return [each.get("task", each.get("index")) if isinstance(each, dict) else each for each in written]


Moment = Annotated[datetime | None, BeforeValidator(_moment)]
Indexes = Annotated[list[str], BeforeValidator(_indexes), BeforeValidator(_listed)]


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {str(key): value for key, value in given.items() if value is not None}
        return given


class Page(Part):
    title: str = ""
    file: str


class Task(Part):
    index: str
    name: str = ""
    scoring_program: str = ""
    ingestion_program: str = ""
    input_data: str = ""
    reference_data: str = ""
    ingestion_only_during_scoring: bool = False


class Solution(Part):
    index: str = ""
    name: str = ""
    path: str = ""
    tasks: Indexes = []


class Phase(Part):
    index: int = 0
    name: str = ""
    description: str = ""
    start: Moment = None
    end: Moment = None
    tasks: Indexes
    max_submissions_per_day: int = 5
    max_submissions: int = 100
    execution_time_limit: float = 0
    auto_migrate_to_this_phase: bool = False
    hide_output: bool = False
    starting_kit: str = ""
    public_data: str = ""
    takes_code: bool = False
    submission_rule: str = ""


class Column(Part):
    key: str
    title: str = ""
    index: int = 0
    sorting: Annotated[Literal["asc", "desc"], BeforeValidator(lambda way: str(way).lower() or "desc")] = (
        "desc"
    )
    computation: Literal["avg", "sum", "min", "max", ""] = ""
    computation_indexes: Annotated[list[int], BeforeValidator(_listed)] = []
    hidden: bool = False


class Leaderboard(Part):
    title: str = ""
    columns: list[Column] = Field(min_length=1)
    primary_index: int = 0
    submission_rule: str = "Add"
    hidden: bool = False


class Fact(Part):
    key: str = ""
    title: str = ""
    type: str = "text"
    selection: Any = ""
    is_required: bool = False
    is_on_leaderboard: bool = False


class Competition(Part):
    title: str = "Shared task"
    description: str = ""
    image: str = ""
    terms: str = ""
    contact_email: str = ""
    docker_image: str = "codalab/codalab-legacy:py37"
    registration_auto_approve: bool = False
    enable_detailed_results: bool = False
    show_detailed_results_in_submission_panel: bool = True
    make_input_data_available: bool = False
    pages: list[Page] = []
    tasks: list[Task] = Field(min_length=1)
    solutions: list[Solution] = []
    phases: list[Phase] = Field(min_length=1)
    leaderboards: list[Leaderboard] = Field(min_length=1)
    fact_sheet: Annotated[dict[str, Fact], BeforeValidator(lambda sheet: sheet or {})] = {}


def _values(written: Any) -> list[Any]:
    return list(written.values() if isinstance(written, dict) else written)


def _old_phases(old: dict[str, Any]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The phases and the tasks. A parallel parent's children are its tasks."""
    written = sorted(_values(old.pop("phases")), key=lambda phase: phase["phasenumber"])
    end = old.pop("end_date", None)
    rule = "Force_Last" if old.pop("force_submission_to_leaderboard", False) else "Add"
    phases: list[dict[str, Any]] = []
    tasks: list[dict[str, Any]] = []
    for parent in (phase for phase in written if not phase.get("parent_phasenumber")):
        children = [phase for phase in written if phase.get("parent_phasenumber") == parent["phasenumber"]]
        first = len(tasks)
        for each in children or [parent]:
            task = {"index": len(tasks), "name": each.get("label"), **{key: each.get(key) for key in PARTS}}
            during = each.get("ingestion_program_only_during_scoring")
            tasks.append({**task, "ingestion_only_during_scoring": during})
        same = ("description", "max_submissions", "max_submissions_per_day", "starting_kit", "public_data")
        hidden = parent.get("hide_output") or parent.get("leaderboard_management_mode") == "hide_results"
        if phases:
            phases[-1]["end"] = parent.get("start_date")
        phases.append(
            {
                **{key: parent.get(key) for key in same},
                "name": parent.get("label"),
                "start": parent.get("start_date"),
                "end": end,
                "tasks": list(range(first, len(tasks))),
                "execution_time_limit": max(
                    each.get("execution_time_limit") or 0 for each in [parent, *children]
                ),
                "auto_migrate_to_this_phase": parent.get("auto_migration"),
                "hide_output": hidden,
                "takes_code": parent.get("is_scoring_only") is False,
                "submission_rule": "Force_Best"
                if parent.get("force_best_submission_to_leaderboard")
                else rule,
            }
        )
    return phases, tasks


def _place(column: dict[str, Any]) -> tuple[int, int]:
    """Columns are numbered within their group."""
    group = column.get("leaderboard")
    return group.get("rank", 1) if isinstance(group, dict) else 1, column.get("rank", 1)


def _from_version_1(old: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    phases, tasks = _old_phases(old)
    html = dict(old.pop("html", None) or {})
    columns: list[dict[str, Any]] = []
    written = old.pop("leaderboard")["columns"].items()
    for key, column in sorted(written, key=lambda pair: _place(pair[1])):
        if column.get("computed"):
            notes.append(f"The column {quote(key)} is left out, since CodaLab computes it from ranks.")
        else:
            facts = {
                "title": column.get("label"),
                "sorting": column.get("sort"),
                "hidden": column.get("hidden"),
            }
            columns.append({"key": key, "index": len(columns), **facts})
    converted = {
        "registration_auto_approve": not old.pop("has_registration", True),
        "docker_image": old.pop("competition_docker_image", None) or None,
        "terms": html.pop("terms", None),
        "pages": [{"title": str(title).capitalize(), "file": file} for title, file in html.items()],
        "leaderboards": [{"columns": columns}],
    }
    return old | converted | {"phases": phases, "tasks": tasks}


def _check_size(loaded: object) -> None:
    """YAML's aliases let a small file stand for an endless one."""
    pending = [loaded]
    for _ in range(MOST_VALUES):
        if not pending:
            return
        if isinstance(value := pending.pop(), dict | list):
            pending += _values(value)
        if len(pending) > MOST_VALUES:
            break
    raise UnreadableError(f"the file has more than the limit of {MOST_VALUES:,} values.")


def _loaded(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MOST_BYTES:
        raise UnreadableError(f"the file is larger than the limit of {MOST_BYTES:,} bytes.")
    try:
        loaded = yaml.safe_load(file_text(path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or error
        raise UnreadableError(f"not valid YAML: {reason}.", mark and mark.line + 1) from None
    if not isinstance(loaded, dict):
        raise UnreadableError("it describes no competition.")
    _check_size(loaded)
    return loaded


def read_competition(path: Path, notes: list[str]) -> Competition:
    with reading(Path(path.name)):
        written = _loaded(path)
        version = str(written.pop("version", 2 if "tasks" in written else 1))
        if version in ("1", "1.0", "1.5", "1.8"):
            try:
                written = _from_version_1(written, notes)
            except KeyError as error:
                raise UnreadableError(f"the key {error} is missing.") from None
            except (TypeError, AttributeError, ValueError):
                raise UnreadableError("its phases, pages or leaderboard are not in CodaLab's form.") from None
        elif version not in ("2", "2.0"):
            raise UnreadableError(f"the version is {quote(version)}. Only 2, and CodaLab's 1.5, can be read.")
        try:
            competition = Competition.model_validate(written)
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ")
            raise UnreadableError(f"{'.'.join(map(str, first['loc']))}: {reason}.") from None
    indexes = [task.index for task in competition.tasks]
    if len(set(indexes)) < len(indexes):
        raise SharedTaskError(f"{path.name}: two tasks have the same index.")
    competition.phases.sort(key=lambda phase: phase.index)
    return competition
