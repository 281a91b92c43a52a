"""What needs the organiser, each with its cause and its remedy. An item goes when its cause does."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from django.conf import settings
from django.db.models import Count
from django.urls import reverse

from sharedtask.errors import count, some
from sharedtask.files import digest
from sharedtask.phases.edits import WAITS, edit_id
from sharedtask.render.guide import size
from sharedtask.server import mail
from sharedtask.server.accounts.links import password_link
from sharedtask.server.live import live, schedule
from sharedtask.server.locks import one_writer
from sharedtask.server.models import (
    Correction,
    InputRequest,
    Mail,
    Person,
    Release,
    Remedy,
    State,
    Submission,
    Team,
    Told,
    Trouble,
)
from sharedtask.server.organiser.releases import awaiting_retry
from sharedtask.server.submissions.inputs import contents_of

# A disk counts as filling when it has room for fewer than this many of the largest submissions.
ROOM_FOR_UPLOADS = 3


@dataclass(frozen=True)
class Action:
    label: str
    address: str
    fields: Mapping[str, str] | None = None
    """Those of a button. A link has none."""


@dataclass(frozen=True)
class Item:
    text: str
    actions: Sequence[Action] = ()
    details: Sequence[str] = ()
    key: str = field(default="")
    """What stays the same while the item lasts, where its text does not."""
    busy: bool = False


def _settings() -> Iterator[Item]:
    current = schedule()
    if current.rules.held:
        confirm = Action("Confirm the edit", reverse("confirm-edit"), {"edit": edit_id(current.campaign)})
        yield Item(f"{WAITS} Confirm it, or undo it in the file.", [confirm], current.rules.held)
    if fault := live().fault:
        yield Item(
            "The last edit of the settings is not in force. Correct the file.", details=fault.splitlines()
        )
    yield from map(Item, dict.fromkeys(current.warnings))
    accepted = Submission.objects.filter(state=State.ACCEPTED, is_check=False)
    for *names, number in accepted.values_list("phase", "task", "dataset", "variant").annotate(Count("id")):
        if not current.table_of(*names):
            yield Item(
                f"The campaign no longer has {'/'.join(filter(None, names))}, which has "
                f"{count(number, 'accepted submission')}. The runs are still stored. To show them as before, "
                "give the phase and the table their old names."
            )


def _remedies(trouble: Trouble) -> list[Action]:
    table, address = schedule().tables[trouble.table], reverse("trouble", args=[trouble.pk])
    if trouble.remedy == Remedy.CORRECT:
        return [Action("Review a correction", reverse("release", args=[table.phase.name]))]
    if trouble.mending or not trouble.remedy:
        return []
    label = "Accept the stored answers" if trouble.remedy == Remedy.ACCEPT else "Score them again"
    actions = [Action(label, address, {"act": "mend"})]
    if table.store.last_good():
        actions.append(Action("Go on without these runs", address, {"act": "leave-out"}))
    return actions


def _tables() -> Iterator[Item]:
    troubles = Trouble.objects.filter(table__in=list(schedule().tables)).order_by("id")
    for trouble in troubles:
        text = f"{trouble.text} They are being scored again." if trouble.mending else trouble.text
        yield Item(
            text,
            _remedies(trouble),
            key=f"{trouble.table} {trouble.remedy or trouble.text}",
            busy=trouble.mending,
        )
    for asked in InputRequest.objects.exclude(failure="").exclude(table__in=troubles.values("table")):
        yield Item(f"The input of {asked.table} could not be packed: {asked.failure}")
    lacks = (contents.lack for contents in contents_of(schedule().tables.values()).values())
    yield from map(Item, dict.fromkeys(filter(None, lacks)))
    for model, what in ((Release, "release"), (Correction, "correction")):
        for phase, failure in model.objects.exclude(failure="").values_list("phase", "failure"):
            if phase in schedule().phases:
                again = Action("Review it again", reverse("release", args=[phase]))
                yield Item(f"The {what} of the phase {phase} failed.", [again], failure.splitlines())


def _people() -> Iterator[Item]:
    if waiting := list(Team.objects.filter(approved=False, declined=False).order_by("id")):
        names = some(team.shown for team in waiting)
        text = f"{count(len(waiting), 'team waits', 'teams wait')} for approval: {names}."
        yield Item(text, [Action("Approve or decline", f"{reverse('teams')}?state=waiting")], key="teams")
    if errors := awaiting_retry():
        see = Action("See why", f"{reverse('all-submissions')}?state=awaiting")
        retry = Action("Retry them all", reverse("retry-all"), {})
        text = f"{count(len(errors), 'submission')} ended in an error of the server or the scorer."
        yield Item(text, [see, retry], key="errors")
    forgetful = Person.objects.exclude(forgot_password=None)
    if settings.SENDS_MAIL:
        forgetful = forgetful.filter(email__in=Mail.objects.exclude(failure="").values("address"))
    for person in forgetful:
        done = Action("I have passed it on", reverse("link-passed-on", args=[person.pk]), {})
        text = "Someone needs a new password, and no mail could be sent. Send this link to that address only."
        yield Item(text, [done], [f"{person.email} {password_link(person)}"], key=f"password {person.pk}")


def _machine() -> Iterator[Item]:
    if failed := list(Mail.objects.exclude(failure="").order_by("-id")):
        address = reverse("failed-mail")
        actions = [
            Action("Try again now", address, {"act": "retry"}),
            Action("Discard them", address, {"act": "discard"}),
        ]
        addresses = some(dict.fromkeys(each.address for each in failed))
        text = f"{count(len(failed), 'mail')} could not be sent, to {addresses}."
        yield Item(
            f"{text} The site keeps trying. Check SHAREDTASK_SMTP.", actions, [failed[0].failure], key="mail"
        )
    disk = shutil.disk_usage(settings.SETUP.folder)
    if disk.free < min(ROOM_FOR_UPLOADS * schedule().site.limits.upload, disk.total / 10) + 10**8:
        free = Action("Free some space", reverse("disk"))
        yield Item(f"The disk is filling: {size(disk.free)} are free.", [free], key="disk")


def needing_attention() -> list[Item]:
    return [*_settings(), *_tables(), *_people(), *_machine()]


def tell_organisers() -> None:
    """One mail for all that is new. It has no details, which may hold secrets."""
    items = {digest(item.key or item.text): item for item in needing_attention() if item.key != "mail"}
    with one_writer():
        Told.objects.exclude(item__in=items).delete()
        told = set(Told.objects.values_list("item", flat=True))
        if new := [key for key in items if key not in told]:
            Told.objects.bulk_create(Told(item=key) for key in new)
            lines = [items[key].text.split(": ")[0].rstrip(".") + "." for key in new]
            organisers = Person.objects.filter(is_organiser=True).values_list("email", flat=True)
            mail.send_to_all(
                organisers, "something needs you", "\n\n".join([*lines, mail.link(reverse("organiser"))])
            )
