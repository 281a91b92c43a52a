"""The site's templates, which extend the report's."""

from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from django.contrib.messages import get_messages
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse
from markdown_it import MarkdownIt
from markupsafe import Markup

from sharedtask.errors import count, some
from sharedtask.render import templating as report
from sharedtask.server.accounts.access import is_organiser, visitor_of
from sharedtask.server.live import live, schedule
from sharedtask.server.models import Notice


def _url(name: str, *arguments: object) -> str:
    return reverse(name, args=arguments)


def _time(moment: datetime) -> Markup:
    """In the campaign's zone. site.js adds the reader's."""
    local = moment.astimezone(schedule().zone)
    # A line does not break at a minus sign, as it does at a hyphen.
    written = f"{local:%Y-%m-%d %H:%M:%S} {str(local.tzname()).replace('-', '−')}"
    return Markup('<time datetime="{}">{}</time>').format(moment.isoformat(), written)


def _score(value: float | None) -> str:
    return "–" if value is None else f"{value:.4f}"


def markdown_file(path: Path) -> Markup | None:
    """HTML in the file stays text."""
    if not path.is_file():
        return None
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return Markup(MarkdownIt("js-default").render(text))


@cache
def shared_environment() -> jinja2.Environment:
    templates = report.environment(run_page=lambda row: None)
    templates.loader = jinja2.FileSystemLoader([Path(__file__).parent / "templates", report.ASSETS])
    templates.auto_reload = False
    templates.globals.update(url=_url, static=static, count=count, some=some)
    templates.filters.update(time=_time, score=_score)
    return templates


def environment(**options: Any) -> jinja2.Environment:
    return shared_environment()


@cache
def notices() -> list[Notice]:
    """Only the one web process changes them, and it then clears this."""
    return list(Notice.objects.all())


def on_every_page(request: HttpRequest) -> dict[str, Any]:
    current = schedule()
    return {
        "schedule": current,
        "site": current.site,
        "visitor": visitor_of(request),
        "messages": get_messages(request),
        "notices": notices(),
        "settings_fault": live().fault if is_organiser(request) else None,
        "edit_waits": is_organiser(request) and bool(current.rules.held),
    }
