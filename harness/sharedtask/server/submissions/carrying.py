"""`programs_from`: the site sends each team's chosen program to a later phase."""

import shutil
from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from sharedtask.evaluation.results import current_results
from sharedtask.evaluation.shares import ready_for_shares
from sharedtask.evaluation.workers import Workers
from sharedtask.files import digest
from sharedtask.phases.parts import part_of
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.locks import one_writer
from sharedtask.server.models import CARRIED_KEY, WAITING, Grant, Lane, State, Submission
from sharedtask.server.submissions import uploads
from sharedtask.server.submissions.allowance import COUNTED, Usage
from sharedtask.server.submissions.receipts import save_row


def _key(table: PhaseTable) -> str:
    """A team has each key once, so nothing is carried over twice."""
    return CARRIED_KEY + digest(table.key)


def _rows(table: PhaseTable) -> QuerySet[Submission]:
    return Submission.objects.filter(is_check=False, **table.columns)


def sources_of(table: PhaseTable) -> list[PhaseTable]:
    """Where its programs come from. The same dataset is first, or else the one at its place in the list."""
    earlier = table.schedule.of_phase(table.phase.programs_from or "")
    own = table.schedule.of_phase(table.phase.name)
    # Two phases with different scorers have no task in common.
    if {each.track.task.id for each in own} & {each.track.task.id for each in earlier}:
        task = (table.track.task.id, table.track.variant)
        earlier = [each for each in earlier if (each.track.task.id, each.track.variant) == task]
        own = [each for each in own if (each.track.task.id, each.track.variant) == task]
    place = own.index(table)
    return sorted(
        earlier, key=lambda each: (each.track.place != table.track.place, earlier.index(each) != place)
    )


def _is_time(table: PhaseTable, source: PhaseTable, now: datetime) -> bool:
    if not table.terms.has_opened(now) or table.terms.has_ended_for_good:
        return False
    # A phase with no deadline hands over when the later one opens.
    return source.has_ended(now) or (not source.phase.closes and bool(table.phase.opens or table.phase.after))


def teams_due(table: PhaseTable) -> set[int]:
    """Those that have sent a program, can send no more, and have had none carried over."""
    now, sources = timezone.now(), sources_of(table)
    if not (sources and _is_time(table, sources[0], now)):
        return set()
    earlier = Submission.objects.filter(phase=sources[0].phase.name, is_check=False)
    left_out = [earlier.filter(state__in=WAITING), Submission.objects.filter(idempotency_key=_key(table))]
    extended = Grant.objects.filter(phase=sources[0].phase.name, closes__gt=now)
    due = set(earlier.filter(state=State.ACCEPTED, lane=Lane.PROGRAMS).values_list("team", flat=True))
    for rows in left_out:
        due -= set(rows.values_list("team", flat=True))
    return due if sources[0].released else due - set(extended.values_list("team", flat=True))


def _programs(source: PhaseTable, workers: Workers) -> Iterator[Submission]:
    """A team's come in the order in which they would count."""
    if not source.store.has_runs():
        return
    results = current_results(source.store, workers, source.track)
    results = ready_for_shares(source.schedule.rules, results, source.store, source.track)
    entries = part_of(source.terms, results, final=source.released).entries
    sent = {row.receipt: row for row in _rows(source).filter(lane=Lane.PROGRAMS).select_related("team")}
    for entry in sorted(entries, key=lambda entry: entry.preference or 0):
        if entry.preference is not None and entry.run.origin == "program" and entry.run.receipt in sent:
            yield sent[entry.run.receipt]


def _send_again(sent: Submission, table: PhaseTable) -> None:
    row = Submission(
        team=sent.team,
        # So that whatever the team sends to the later phase itself is its latest.
        received=sent.received,
        sha256=sent.sha256,
        files=sent.files,
        idempotency_key=_key(table),
        run_id=sent.run_id,
        description=sent.description,
        answers=sent.answers,
        lane=Lane.PROGRAMS,
        **table.columns,
    )
    uploads.send_again(sent, row)
    with one_writer():
        has_room = Usage(sent.team, timezone.now()).allowance(table).left_total != 0
        own = _rows(table).filter(team=sent.team, state__in=COUNTED, run_id__iexact=sent.run_id)
        if has_room and not own.exists():
            save_row(table, row)
    if row.pk is None:
        shutil.rmtree(row.folder)


def carry_over(table: PhaseTable, teams: set[int], workers: Workers) -> None:
    """It replaces no run that a team has sent to the table itself, and takes no team past its total."""
    left = set(teams)
    for source in sources_of(table):
        for sent in _programs(source, workers) if left else ():
            if sent.team_id in left:
                left.remove(sent.team_id)
                _send_again(sent, table)
