"""What takes room on the disk without need, and its removal."""

import shutil
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from sharedtask.errors import count
from sharedtask.render.guide import size
from sharedtask.sandbox.images import keeping
from sharedtask.server.accounts.access import for_organisers, organiser_of
from sharedtask.server.asking import ask_first
from sharedtask.server.locks import BACKUP, holding, one_writer
from sharedtask.server.models import CANCELLED, State, Submission
from sharedtask.server.organiser.acts import Acting
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import uploads
from sharedtask.server.submissions.disclosure import table_of
from sharedtask.server.submissions.uploads import Rows


def _is_needed(row: Submission) -> bool:
    """An error may be retried until its phase is released, also once a team's suspension is lifted."""
    if row.state == State.ERROR and row.message != CANCELLED:
        table = table_of(row)
        return not (table and table.released)
    return row.waiting


def _is_unsuccessful(rows: Rows) -> bool:
    return not (uploads.is_all_accepted(rows) or any(map(_is_needed, rows)))


def _is_copy(rows: Rows) -> bool:
    return uploads.is_all_accepted(rows) and uploads.in_store(rows) is not None


def _all_uploads() -> list[Rows]:
    here = {path.parent.name for path in settings.SETUP.folder.glob("uploads/*/files")}
    by_receipt = defaultdict(list)
    for row in Submission.objects.filter(is_check=False).defer("problems").order_by("id").iterator():
        if row.given_receipt in here:
            by_receipt[row.given_receipt].append(row)
    return list(by_receipt.values())


def _uploads(is_wanted: Callable[[Rows], bool]) -> list[Rows]:
    return list(filter(is_wanted, _all_uploads()))


def _bytes(found: list[Rows]) -> int:
    return sum(file["bytes"] for rows in found for file in rows[0].files)


def _amount(found: list[Rows]) -> str:
    return f"{count(len(found), 'upload')}, {size(_bytes(found))}"


def _remove(is_wanted: Callable[[Rows], bool]) -> list[Rows]:
    removed: list[Rows] = []
    with ExitStack() as stack:
        try:
            stack.enter_context(holding(BACKUP, wait=False, shared=True))
        except BlockingIOError:
            raise RefusalError(409, "A backup is being made. Try again when it is done.") from None
        for rows in filter(uploads.is_safe_in_store, _uploads(is_wanted)):
            with one_writer():
                # It may have been retried meanwhile.
                if [row.state for row in uploads.rows_of(rows[0])] == [row.state for row in rows]:
                    uploads.remove(rows[0])
                    removed.append(rows)
    return removed


def _done(request: HttpRequest, has_freed: bool, sentence: str) -> HttpResponse:
    acting = Acting(organiser_of(request).email)
    messages.info(request, acting.log(sentence) if has_freed else "There was nothing to remove.")
    return redirect("disk")


@require_safe
@for_organisers
def page(request: HttpRequest) -> HttpResponse:
    every = _all_uploads()
    unsuccessful = list(filter(_is_unsuccessful, every))
    copies = list(filter(_is_copy, every))
    values = {
        "disk": shutil.disk_usage(settings.SETUP.folder),
        "unsuccessful": unsuccessful and _amount(unsuccessful),
        "copies": copies and _amount(copies),
        "images": keeping.idle_bytes(),
        "most_images": keeping.MOST_IDLE_BYTES,
    }
    return render(request, "server/disk.html", values)


@require_POST
@for_organisers
def clear_unsuccessful(request: HttpRequest) -> HttpResponse:
    text = (
        f"This deletes {_amount(_uploads(_is_unsuccessful))}. Those files can then be neither downloaded "
        "nor retried. Their receipts, problems and logs stay."
    )
    if question := ask_first(request, "Clear the uploads that were not accepted?", text, "Clear them"):
        return question
    removed = _remove(_is_unsuccessful)
    return _done(request, bool(removed), f"Cleared what was not accepted: {_amount(removed)}.")


@require_POST
@for_organisers
def remove_copies(request: HttpRequest) -> HttpResponse:
    text = (
        f"This deletes {_amount(_uploads(_is_copy))}. Each can still be downloaded from the store, but what "
        "was compressed or packed then comes back unpacked, in a tar."
    )
    if question := ask_first(request, "Remove the second copies?", text, "Remove them"):
        return question
    removed = _remove(_is_copy)
    return _done(request, bool(removed), f"Removed second copies of what the store has: {_amount(removed)}.")


@require_POST
@for_organisers
def trim_images(request: HttpRequest) -> HttpResponse:
    freed = keeping.trim(0)
    return _done(request, bool(freed), f"Removed {size(freed)} of unpacked images from the cache.")
