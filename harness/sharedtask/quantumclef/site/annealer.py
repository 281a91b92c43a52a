"""The annealer, as the server sees it. Each of its processes loads only its own part."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from sharedtask.quantumclef.site.offer import offered_types, quotas_of
from sharedtask.server.models import Team

if TYPE_CHECKING:
    from jinja2 import Template
    from ninja import Router

PROBLEMS_SHOWN = 10


@cache
def _section() -> "Template":
    from sharedtask.server.templating import shared_environment

    source = Path(__file__).with_name("team_section.html").read_text(encoding="utf-8")
    return shared_environment().from_string(source)


class AnnealerSite:
    def router(self) -> "Router":
        from sharedtask.quantumclef.site.routes import router

        return router

    def is_offered(self) -> bool:
        return bool(offered_types())

    def work(self, threads: int) -> None:
        from sharedtask.quantumclef.site.worker import work

        work(threads)

    def team_fields(self, team: Team) -> dict[str, Any]:
        return {"annealers": offered_types(), "quotas": quotas_of(team)}

    def team_section(self, team: Team) -> Markup:
        from sharedtask.quantumclef.site.jobs import latest

        return Markup(_section().render(quotas=quotas_of(team), problems=latest(team, PROBLEMS_SHOWN)))
