"""campaign.toml for a bundle: its pages, questions and phases."""

import re
import shutil
from collections.abc import Sequence
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sharedtask.errors import quote, some
from sharedtask.importing.bundle import Bundle, fingerprint
from sharedtask.importing.competition import Competition, Fact, Phase
from sharedtask.importing.pages import Pages, as_markdown
from sharedtask.importing.tasks import Dataset, Spec
from sharedtask.importing.trials import zipped
from sharedtask.importing.writing import free_name, table
from sharedtask.phases.settings import PICTURES, UNLIMITED, Question, Site
from sharedtask.reading.archives import bare_name

COUNTS = {"force_last": "latest", "force_latest_multiple": "latest", "force_best": "best"}


def _question(key: str, fact: Fact) -> dict[str, Any] | None:
    selection = [True, False] if fact.type == "checkbox" else fact.selection
    choices = [str(each).lower() if isinstance(each, bool) else str(each) for each in selection or ()]
    plain = re.sub(r"[^\w-]+", "_", fact.key or key).strip("-")[:32]
    for name in (plain, f"fact_{plain}"):
        question = {
            "key": name,
            "text": fact.title or key,
            "choices": list(filter(None, choices)) if isinstance(selection, list) else [],
            "required": fact.is_required,
            "public": fact.is_on_leaderboard,
        }
        try:
            Question.model_validate(question)
        except ValidationError:
            continue
        return question
    return None


class SiteWriter:
    def __init__(self, bundle: Bundle, competition: Competition, folder: Path, notes: list[str]) -> None:
        self._bundle, self._competition, self._folder, self._notes = bundle, competition, folder, notes
        self._downloads: dict[str, str] = {}

    def _logo(self) -> str | None:
        path = self._bundle.find(self._competition.image)
        if path and path.is_file() and path.suffix.lower() in PICTURES:
            return Path(shutil.copyfile(path, self._folder / f"logo{path.suffix.lower()}")).name
        if self._competition.image:
            self._notes.append(f"The logo {self._competition.image} is not a picture in the bundle.")
        return None

    def _top(self) -> dict[str, Any]:
        competition, pages = self._competition, Pages(self._bundle, self._folder, self._notes)
        about = [as_markdown(competition.description)]
        about += [f"**{p.name}.** {as_markdown(p.description)}" for p in competition.phases if p.description]
        try:
            contact = Site(contact=competition.contact_email.strip() or None).contact
        except ValidationError:
            contact = None
            self._notes.append(f"The contact {quote(competition.contact_email)} is not one address.")
        return {
            "title": competition.title,
            "logo": self._logo(),
            "contact": contact,
            "registration": "open" if competition.registration_auto_approve else "approval",
            "terms": competition.terms and pages.convert("Terms", competition.terms),
            "pages": list(filter(None, (pages.convert(page.title, page.file) for page in competition.pages))),
            "about": any(about) and pages.write("About", "\n\n".join(filter(None, about))),
        }

    def _questions(self) -> list[dict[str, Any]]:
        questions: list[dict[str, Any]] = []
        for key, fact in self._competition.fact_sheet.items():
            question = _question(key, fact)
            try:
                Site.model_validate({"questions": [*questions, question]})
            except ValidationError:
                self._notes.append(f"The fact sheet's question {quote(key)} is past the limits on questions.")
            else:
                questions.append(question or {})
        return questions

    def _download(self, written: str, title: str, datasets: Sequence[Dataset]) -> str | None:
        files = self._bundle.files(written)
        if not files:
            if written:
                self._notes.append(f"The {title.replace('_', ' ')} {quote(written)} is not in the bundle.")
            return None
        key = fingerprint(files)
        if any(key == dataset.public_input for dataset in datasets):
            return None
        if key not in self._downloads:
            name = free_name(title, [bare_name(Path(each).name) for each in self._downloads.values()], title)
            self._downloads[key] = f"downloads/{name}.zip"
            (self._folder / "downloads").mkdir(exist_ok=True)
            zipped(files, self._folder / self._downloads[key])
        return self._downloads[key]

    def _phase(
        self, phase: Phase, specs: Sequence[Spec], earlier: Sequence[dict[str, Any]]
    ) -> dict[str, Any]:
        tables = {
            f"{spec.id}/{d.name}": d for spec in specs for d in spec.datasets if d.task.index in phase.tasks
        }
        datasets, board = list(tables.values()), self._competition.leaderboards[0]
        name = free_name(phase.name, ["open", *(each["name"] for each in earlier)], "phase")
        accepts = ["file", "program"] if any(dataset.takes_code for dataset in datasets) else ["file"]
        if all(dataset.task.ingestion_only_during_scoring for dataset in datasets):
            accepts = ["program"]
        # A scorer that talks to the code hands it input that the bundle does not publish.
        hidden = any(
            dataset.task.ingestion_only_during_scoring
            or ("input" in dataset.keys and not dataset.public_input)
            for dataset in datasets
        )
        migrates = phase.auto_migrate_to_this_phase and bool(earlier)
        if migrates and not ("program" in accepts and "program" in earlier[-1]["accepts"]):
            migrates = False
            self._notes.append(
                f"Only programs migrate, so teams must send their files again in the phase {name}."
            )
        closes = phase.end
        if closes and phase.start and closes <= phase.start:
            closes = None
            self._notes.append(f"The phase {name} ends no later than it starts, so it has no deadline here.")
        given = {"starting_kit": phase.starting_kit, "public_data": phase.public_data}
        downloads = [
            self._download(written, title, [] if hidden else datasets) for title, written in given.items()
        ]
        return {
            "name": name,
            "tasks": list(tables),
            "opens": phase.start,
            "closes": closes,
            "accepts": accepts,
            "input": "hidden" if hidden else None,
            "per_day": max(phase.max_submissions_per_day, 0) or UNLIMITED,
            "total": max(phase.max_submissions, 0) or UNLIMITED,
            "scores": "blind" if phase.hide_output else "own" if board.hidden else "public",
            "public_share": 1,
            "counts": COUNTS.get((phase.submission_rule or board.submission_rule).lower(), "chosen"),
            "programs_from": earlier[-1]["name"] if migrates else None,
            "downloads": list(filter(None, downloads)),
        }

    def _note_on(self, phases: Sequence[dict[str, Any]]) -> None:
        if hidden := [phase["name"] for phase in phases if phase["input"] == "hidden"]:
            self._notes.append(
                f"The bundle does not publish the input of {some(hidden)}, so teams there do not see their "
                'logs, which could quote it. Set input = "public" in a phase where it is no secret.'
            )
        now = datetime.now(UTC)
        if past := [phase["name"] for phase in phases if phase["closes"] and phase["closes"] < now]:
            self._notes.append(f"The deadline of {some(past)} has passed. Change the dates in campaign.toml.")
        if any(
            phase["closes"] and phase["closes"] > now and phase["closes"].time() == time() for phase in phases
        ):
            self._notes.append(
                "As on Codabench, a phase whose end is a date closes as that day begins, in UTC."
            )

    def text(self, specs: Sequence[Spec]) -> str:
        parts = [table("", self._top()), *(table("[[questions]]", each) for each in self._questions())]
        imported = {dataset.task.index for spec in specs for dataset in spec.datasets}
        phases: list[dict[str, Any]] = []
        for phase in self._competition.phases:
            if imported.isdisjoint(phase.tasks):
                self._notes.append(f"The phase {quote(phase.name)} is left out, since it has no task here.")
            else:
                phases.append(self._phase(phase, specs, phases))
        self._note_on(phases)
        return "\n".join([*parts, *(table("[[phases]]", phase) for phase in phases)])
