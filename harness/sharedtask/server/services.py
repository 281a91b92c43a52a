"""What a service adds to a site."""

import pkgutil
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

from markupsafe import Markup

from sharedtask.execution.services import services
from sharedtask.server.models import Team

if TYPE_CHECKING:
    from ninja import Router


class ServiceSite(Protocol):
    def router(self) -> "Router":
        """Its routes under /api/v1."""

    def is_offered(self) -> bool:
        """Whether teams can call it here. Only then is its worker started."""

    def work(self, threads: int) -> None:
        """The life of its worker's process."""

    def team_fields(self, team: Team) -> dict[str, Any]:
        """Further fields of /api/v1/me."""

    def team_section(self, team: Team) -> Markup:
        """A part of the team's page."""


@cache
def service_sites() -> dict[str, ServiceSite]:
    return {name: pkgutil.resolve_name(each.site)() for name, each in services().items() if each.site}


def offered_services() -> list[str]:
    return [name for name, site in service_sites().items() if site.is_offered()]
