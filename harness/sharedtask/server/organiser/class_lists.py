"""A teacher's list of students, each of whom gets an invitation."""

from dataclasses import dataclass
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from sharedtask.errors import SharedTaskError, count, quote
from sharedtask.reading.cells import Expected, Table
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import read_table
from sharedtask.reading.text import normal, reading
from sharedtask.server import mail
from sharedtask.server.accounts.links import invitation_link
from sharedtask.server.locks import one_writer
from sharedtask.server.models import Invitee, Person, Team
from sharedtask.server.organiser.acts import Acting
from sharedtask.server.teams import members

MOST_STUDENTS = 5000
NAMES = (
    "name",
    "full name",
    "student",
    "student name",
    "first name",
    "given name",
    "last name",
    "surname",
    "family name",
)
TEAMS = ("team", "team name", "group", "groups", "group name")


@dataclass(frozen=True)
class Student:
    email: str
    name: str
    team: str
    """Empty for a student who works alone."""


def _places(table: Table, usual: tuple[str, ...]) -> list[int]:
    names = list(map(plain_name, table.names or []))
    return [names.index(name) for name in map(plain_name, usual) if name in names]


def _address_place(table: Table) -> int:
    places = [
        place
        for place, column in enumerate(table.columns)
        if 2 * sum("@" in cell for cell in column) > len(column)
    ]
    named = [place for place in places if table.names and "mail" in table.names[place].casefold()]
    places = named or places
    if not places:
        raise UnreadableError("no column has mail addresses. Give each student's in a column called email.")
    if any(table.columns[place] != table.columns[places[0]] for place in places):
        raise UnreadableError(f"the columns {table.described(places)} all have addresses. Keep one.")
    return places[0]


def _students(table: Table, problems: Problems) -> list[Student]:
    addresses, teams = table.columns[_address_place(table)], _places(table, TEAMS)[:1]
    names = _places(table, NAMES[:4])[:1] or _places(table, NAMES[4:])
    found: dict[str, Student] = {}
    for row, line in enumerate(table.lines):
        name, team = (
            " ".join(normal(" ".join(table.columns[p][row] for p in places)).split())
            for places in (names, teams)
        )
        student = Student(addresses[row].strip().lower(), name[:100], team)
        try:
            validate_email(student.email)
            if team:
                members.checked_name(team)
        except ValidationError:
            problems.error(f"{quote(student.email)} is not a mail address.", line, "address")
        except SharedTaskError as error:
            problems.error(str(error), line, "team")
        if found.setdefault(student.email, student).team != team:
            problems.error(
                f"{student.email} is listed twice, in different teams. Keep one row.", line, "twice"
            )
    return list(found.values())


def read_class_list(name: str, content: bytes) -> list[Student]:
    def is_header(cells: list[str]) -> bool:
        return not any("@" in cell for cell in cells) and any("mail" in cell.casefold() for cell in cells)

    with reading(Path(name)) as problems:
        return _students(
            read_table(content, Expected(is_header, most_rows=MOST_STUDENTS), problems), problems
        )


def not_yet_invited(students: list[Student]) -> list[Student]:
    known = {
        *Invitee.objects.values_list("email", flat=True),
        *Person.objects.exclude(team=None).values_list("email", flat=True),
    }
    return [student for student in students if student.email not in known]


def _team_for(student: Student) -> Team:
    """A team that the teacher names may exist. One for a single student gets a name that is free."""
    if student.team:
        return members.team_called(student.team) or members.make_team(student.team, approved=True)
    stem = (student.name or student.email.partition("@")[0])[:50].strip()
    for number in range(1, MOST_STUDENTS):
        name = stem if number == 1 else f"{stem} {number}"
        if members.is_free(name):
            return members.make_team(name, approved=True)
    raise SharedTaskError(f"No name is free for the team of {student.email}.")


def invite(acting: Acting, students: list[Student]) -> str:
    new = not_yet_invited(students)
    if not new:
        return "Everyone on the list has a team or an invitation already."
    for student in new:
        team = _team_for(student)
        with one_writer():
            Invitee.objects.create(team=team, email=student.email, name=student.name)
            text = f"You are invited to the team {team.shown}. To join it, open:\n\n{invitation_link(team)}"
            mail.send(student.email, "an invitation", text)
    return acting.log(f"Invited {count(len(new), 'student')} from a class list.")


def invitation_rows() -> list[dict[str, object]]:
    """Of those who have yet to join."""
    waiting = Invitee.objects.exclude(
        email__in=Person.objects.exclude(team=None).values("email")
    ).select_related("team")
    return [
        {"name": each.name, "email": each.email, "team": each.team.shown, "link": invitation_link(each.team)}
        for each in waiting
    ]
