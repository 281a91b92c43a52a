"""The site's templates, which extend the report's."""

import re
import shlex
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from django.conf import settings
from django.contrib.messages import get_messages
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timeuntil
from markupsafe import Markup, escape

from sharedtask.errors import count, printable, some
from sharedtask.phases.parts import counting_rule
from sharedtask.phases.schedule import PhaseTable
from sharedtask.phases.times import READABLE, moment_of, readable
from sharedtask.reading.archives import bare_name, is_archive
from sharedtask.render import guide
from sharedtask.render import templating as report
from sharedtask.server import texts
from sharedtask.server.accounts.access import is_organiser, state_of, takes_part, visitor_of
from sharedtask.server.live import live, schedule
from sharedtask.server.models import Notice, Person


def _url(name: str, *arguments: object) -> str:
    return reverse(name, args=arguments)


def _time(moment: datetime | str) -> Markup:
    """In the campaign's zone. site.js turns it into the reader's."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    written = readable(moment.astimezone(schedule().zone))
    return Markup('<time datetime="{}">{}</time>').format(moment.isoformat(timespec="seconds"), written)


def _timed(text: object) -> Markup:
    """A sentence on one line, whose times the reader gets in their own zone too."""

    def marked(found: re.Match[str]) -> str:
        try:
            return _time(moment_of(found[0]))
        except ValueError:
            return found[0]

    return Markup(READABLE.sub(marked, escape(printable(" ".join(str(text).split())))))


def _score(value: float | None) -> str:
    return "–" if value is None else f"{value:.4f}"


@cache
def shared_environment() -> jinja2.Environment:
    templates = report.environment(run_page=lambda row: None)
    templates.loader = jinja2.FileSystemLoader([Path(__file__).parent / "templates", report.ASSETS])
    templates.auto_reload = False
    templates.globals.update(url=_url, static=static, count=count, some=some)
    templates.globals.update(guide=guide, counting_rule=counting_rule, state_of=state_of)
    templates.filters.update(
        time=_time, timed=_timed, score=_score, until=timeuntil, markdown=texts.from_markdown
    )
    templates.filters.update(shell=shlex.quote)
    templates.tests.update(packed=lambda name: is_archive(name) or bare_name(name) != name)
    return templates


def environment(**options: Any) -> jinja2.Environment:
    return shared_environment()


@cache
def notices() -> list[Notice]:
    """Only the one web process changes them, and it then clears this."""
    return list(Notice.objects.all())


def _takes_runs_from(person: Person | None, table: PhaseTable) -> bool:
    now = timezone.now()
    if not (person and person.team and takes_part(person) and table.terms.has_opened(now)):
        return False
    if table.track.kind.why_not_on_a_site():
        return False
    extensions = person.team.grants.filter(phase=table.phase.name, closes__gt=now)
    return not table.has_ended(now) or (not table.terms.has_ended_for_good and extensions.exists())


def on_every_page(request: HttpRequest) -> dict[str, Any]:
    current, logo = schedule(), texts.logo()
    return {
        "schedule": current,
        "site": current.site,
        "visitor": visitor_of(request),
        "messages": get_messages(request),
        "notices": notices(),
        "menu": texts.menu(),
        "logo": texts.picture_address(logo) if logo else None,
        "may_download": is_organiser(request) or takes_part(visitor_of(request)),
        "takes_runs_from": _takes_runs_from,
        "installs": settings.SETUP.install,
        "sends_mail": settings.SENDS_MAIL,
        "outside_login": settings.OUTSIDE_LOGIN,
        "edit_not_in_force": is_organiser(request) and bool(live().fault or current.rules.held),
    }
