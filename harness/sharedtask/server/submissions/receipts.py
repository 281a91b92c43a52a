"""Takes an upload: decides whether it may come in, puts it on the disk for good, and records it."""

import copy
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import cast

from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.files import file_digest, sha256
from sharedtask.intake.program_archives import is_program
from sharedtask.phases.recorded import update_record
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.live import Wanted, schedule, tables_matching
from sharedtask.server.locks import one_writer
from sharedtask.server.models import Lane, State, Submission, Team, new_code
from sharedtask.server.refusals import RefusalError, too_large
from sharedtask.server.submissions.allowance import Usage, require_open
from sharedtask.server.submissions.joint import Contents, contents_of
from sharedtask.server.submissions.questions import checked_answers

LONGEST_ID = 64
LONGEST_DESCRIPTION = 1000
LONGEST_KEY = 200
LONGEST_FILE_NAME = 200
MOST_LEFT_OUT = 100


@dataclass(frozen=True)
class Upload:
    wanted: Wanted
    run_id: str
    files: Sequence["UploadedFile[bytes]"]
    ended: datetime
    """When its last byte arrived, which is what a deadline is held against."""
    description: str = ""
    answers: Mapping[str, object] = field(default_factory=dict)
    """The form's fields, among which are the answers to the organiser's questions."""
    is_check: bool = False
    idempotency_key: str | None = None


def checked_description(text: str) -> str:
    text = " ".join(text.split())
    if len(text) > LONGEST_DESCRIPTION or "\0" in text:
        raise RefusalError(422, f"A description is text of at most {LONGEST_DESCRIPTION:,} characters.")
    return text


def _checked_id(run_id: str) -> str:
    run_id = run_id.strip()
    if not 0 < len(run_id) <= LONGEST_ID or not run_id.isprintable() or "+" in run_id:
        raise RefusalError(422, f"Give the run an id of 1 to {LONGEST_ID} printable characters, with no '+'.")
    return run_id


def _check_files(files: Sequence["UploadedFile[bytes]"]) -> None:
    if not files:
        raise RefusalError(422, "Send at least one file.")
    limit = schedule().site.limits.upload
    if sum(file.size or 0 for file in files) > limit:
        raise too_large(limit)
    names = set()
    for file in files:
        # Django has already dropped the name's folders and control characters.
        name = str(file.name)
        if len(name.encode()) > LONGEST_FILE_NAME:
            raise RefusalError(422, f"The file name {quote(name)} is too long. Shorten it.")
        if name.casefold() in names:
            raise RefusalError(422, f"Two files are called {quote(name)}. Send each once.")
        names.add(name.casefold())


def _open_of(tables: Sequence[PhaseTable], usage: Usage) -> list[PhaseTable]:
    closures = {table: usage.allowance(table).closure for table in tables}
    open_now = [table for table in tables if not closures[table]]
    if not open_now:
        raise RefusalError(403, " ".join(dict.fromkeys(map(str, closures.values()))))
    return open_now


def _the_one(open_now: Sequence[PhaseTable]) -> PhaseTable:
    for what, choices in (
        ("dataset", [table.track.dataset for table in open_now]),
        ("variant", [table.track.variant for table in open_now]),
        ("phase", [table.phase.name for table in open_now]),
    ):
        if len(set(choices)) > 1:
            raise RefusalError(422, f"Say which {what} this is for: {some(dict.fromkeys(choices), 30)}.")
    return open_now[0]


def _tables_for(
    team: Team, upload: Upload, paths: Sequence[Path]
) -> tuple[list[PhaseTable], Contents | None]:
    """The tables that the upload enters, and for a joint receipt, what its files' names say."""
    wanted, tables = upload.wanted, tables_matching(upload.wanted)
    usage, task = Usage(team, upload.ended), tables[0].track.task
    open_now = _open_of(tables, usage)
    if len(task.sources) == 1 or (wanted.named_dataset and not wanted.every_dataset):
        return [_the_one(open_now)], None
    by_dataset: dict[str, list[PhaseTable]] = {}
    for table in open_now:
        by_dataset.setdefault(table.track.dataset, []).append(table)
    if is_program(paths, tables[0].track.kind.takes_code):
        if wanted.every_dataset and len(by_dataset) > 1:
            return [_the_one(choices) for choices in by_dataset.values()], Contents()
        return [_the_one(open_now)], None
    contents = contents_of(task, paths)
    named = [dataset for dataset in by_dataset if dataset in contents.files]
    if not named and contents.broken and len(by_dataset) > 1:
        raise RefusalError(422, " ".join(contents.broken))
    if not named or (len(by_dataset) == 1 and len(contents.files) == 1):
        return [_the_one(open_now)], None
    if len(contents.files) == 1 and not contents.left_out:
        return [_the_one(by_dataset[named[0]])], None
    for dataset, files in contents.files.items():
        for file in () if dataset in named else files:
            contents.leave_out(file, f"the dataset {dataset} is not open.")
    return [_the_one(by_dataset[dataset]) for dataset in named], contents


def _require_room(usage: Usage, table: PhaseTable, upload: Upload) -> None:
    allowance = usage.allowance(table)
    require_open(allowance)
    if reason := table.track.kind.why_not_on_a_site():
        raise RefusalError(403, f"The site takes no runs for this task. {reason}")
    table.terms.require_share()
    if upload.is_check and table.hides_input:
        raise RefusalError(403, "This phase's input is hidden, so it has no free check. Submit the run.")
    if not upload.is_check and allowance.exhaustion:
        raise RefusalError(429, allowance.exhaustion)


def save_row(table: PhaseTable, row: Submission) -> None:
    started = (table.phase.name, table.track.task.id, table.track.dataset, table.track.variant)
    if row.waiting and not row.is_check and started not in table.schedule.rules.recorded.started:
        update_record(table.schedule.campaign, started=started)
    row.save()


def _admit(team: Team, rows: Mapping[PhaseTable, Submission], upload: Upload) -> None:
    """A table that has no room refuses its own row, and the whole upload only if all of them do."""
    usage = Usage(team, upload.ended)
    refusals = {}
    for table, row in rows.items():
        try:
            _require_room(usage, table, upload)
        except RefusalError as refusal:
            refusals[table] = refusal
            row.state, row.message = State.INVALID, str(refusal)
    if len(refusals) == len(rows):
        raise next(iter(refusals.values()))
    usage.caps(schedule().site.limits).require_room(upload.is_check)
    for table, row in rows.items():
        save_row(table, row)


def _rows(whole: Submission, upload: Upload) -> dict[PhaseTable, Submission]:
    """One for each table that the upload enters. `whole` has the receipt and the files."""
    tables, contents = _tables_for(whole.team, upload, whole.paths)
    rows: dict[PhaseTable, Submission] = {}
    for table in tables:
        row = copy.copy(whole)
        for column, name in table.columns.items():
            setattr(row, column, name)
        if "file" not in table.phase.accepts and not upload.is_check:
            row.lane = Lane.PROGRAMS
        if contents:
            row.receipt, row.joint_receipt = new_code(), whole.receipt
            if rows:
                row.idempotency_key = None
            else:
                row.left_out = contents.left_out[:MOST_LEFT_OUT]
        rows[table] = row
    return rows


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _keep(submission: Submission, files: Sequence["UploadedFile[bytes]"]) -> None:
    """Put the files where a worker finds them, and note their hashes."""
    folder = submission.folder / "files"
    folder.mkdir(parents=True)
    for file in sorted(files, key=lambda file: str(file.name)):
        path = folder / str(file.name)
        file.flush()
        os.rename(cast("TemporaryUploadedFile", file).temporary_file_path(), path)
        _sync(path)
        submission.files.append({"name": file.name, "bytes": file.size, "sha256": file_digest(path)})
    for parent in (folder, submission.folder, submission.folder.parent):
        _sync(parent)
    if len(files) == 1:
        submission.sha256 = submission.files[0]["sha256"]
    else:
        listing = "".join(f"{file['sha256']}  {file['name']}\n" for file in submission.files)
        submission.sha256 = sha256(listing.encode())


def checked_key(key: str | None) -> str | None:
    if key and (len(key) > LONGEST_KEY or not key.isprintable()):
        raise RefusalError(422, f"An Idempotency-Key has at most {LONGEST_KEY} printable characters.")
    return key or None


def _earlier(team: Team, upload: Upload) -> Submission | None:
    key = checked_key(upload.idempotency_key)
    return team.submissions.filter(is_check=upload.is_check, idempotency_key=key).first() if key else None


def receive(team: Team, upload: Upload) -> Submission:
    """The receipt, or the first row of a joint one. Its files are on the disk before its row is written."""
    if earlier := _earlier(team, upload):
        return earlier
    _check_files(upload.files)
    submission = Submission(
        team=team,
        received=upload.ended,
        files=[],
        idempotency_key=upload.idempotency_key or None,
        is_check=upload.is_check,
        run_id=_checked_id(upload.run_id),
        description=checked_description(upload.description),
        answers={} if upload.is_check else checked_answers(upload.answers),
    )
    try:
        _keep(submission, upload.files)
        rows = _rows(submission, upload)
        with one_writer():
            earlier = _earlier(team, upload)
            if not earlier:
                _admit(team, rows, upload)
    except (SharedTaskError, OSError):
        # After a database error the row may exist after all, so the files wait for the next start.
        shutil.rmtree(submission.folder, ignore_errors=True)
        raise
    if earlier:
        shutil.rmtree(submission.folder)
    return earlier or next(iter(rows.values()))
