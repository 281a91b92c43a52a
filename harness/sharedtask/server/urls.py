"""Every route. tests/server/test_roles.py fails for one that it does not list."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from django.urls import URLPattern, path
from django.views.decorators.http import require_http_methods

from sharedtask.server import front
from sharedtask.server.accounts import routes as account_routes
from sharedtask.server.accounts.access import for_people
from sharedtask.server.api import api
from sharedtask.server.leaderboards import pages as leaderboards
from sharedtask.server.organiser import disk, fair_play, release_pages, team_pages
from sharedtask.server.organiser import pages as organiser
from sharedtask.server.refusals import RefusalError
from sharedtask.server.services import service_sites
from sharedtask.server.submissions import pages as submissions
from sharedtask.server.teams import pages as team


def by_button(
    field: str, page: Callable[..., Any] | None = None, **views: Callable[..., Any]
) -> Callable[..., Any]:
    """One address for the acts on one thing. Each has a view of its own, which the button names."""
    if not all(hasattr(view, "has_role") for view in filter(None, (page, *views.values()))):
        raise TypeError(f"One of these views names no role: {', '.join(views)}")

    @require_http_methods(["GET", "HEAD", "POST"] if page else ["POST"])
    @for_people
    def route(request: HttpRequest, **names: Any) -> Any:
        view = views.get(request.POST.get(field, "").replace("-", "_")) if request.method == "POST" else page
        if view is None:
            raise RefusalError(422, "Use one of the page's buttons.")
        return view(request, **names)

    return route


on_run = by_button(
    "change",
    describe=team.describe_runs,
    primary=team.make_primary,
    clear=team.clear_choice,
    withdraw=team.withdraw_run,
    restore=team.restore_run,
)
on_team = by_button(
    "act",
    page=team_pages.team,
    approve=team_pages.approve_team,
    decline=team_pages.decline_team,
    suspend=team_pages.suspend_team,
    lift=team_pages.lift_suspension,
    rename=team_pages.rename_team,
    delete=team_pages.delete_team,
)
on_mail = by_button("act", retry=organiser.retry_mail, discard=organiser.discard_mail)
on_submission = by_button(
    "act",
    retry=organiser.retry,
    cancel=organiser.cancel,
    withdraw=organiser.withdraw,
    restore=organiser.restore,
    release_output=organiser.release_output,
    pass_log_on=organiser.pass_log_on,
)
on_disk = by_button(
    "act", page=disk.page, clear=disk.clear_unsuccessful, copies=disk.remove_copies, images=disk.trim_images
)
on_trouble = by_button("act", mend=organiser.mend, leave_out=organiser.leave_out)

for site in service_sites().values():
    api.add_router("", site.router())

urlpatterns = [
    path("healthz", front.health, name="health"),
    path("robots.txt", front.robots),
    path("api/v1/", api.urls),
    path("", front.home, name="home"),
    path("report/<str:name>", front.report_asset, name="report-asset"),
    path("tasks/<str:task>", front.task, name="task"),
    path("pages/<slug:slug>", front.page, name="page"),
    path("pictures/<slug:folder>/<str:name>", front.picture),
    path("leaderboards/<path:key>", leaderboards.leaderboard, name="leaderboard"),
    path("compare/<path:key>", leaderboards.compare, name="compare"),
    path("downloads/<str:form>/<path:key>", leaderboards.download, name="download"),
    *account_routes.urlpatterns,
    path("team", team.overview, name="team"),
    path("team/invite", team.invite, name="invite"),
    path("team/invitation", team.renew_invitation, name="renew-invitation"),
    path("team/members/<int:number>/remove", team.remove_member, name="remove-member"),
    path("team/tokens", team.new_token, name="new-token"),
    path("team/tokens/<int:number>/revoke", team.revoke_token, name="revoke-token"),
    path("team/runs/<path:key>", on_run, name="change-run"),
    path("input/<path:key>", submissions.public_input, name="input"),
    path("starter-kit/<path:key>", submissions.starter_kit, name="starter"),
    path("files/<str:phase>/<str:name>", submissions.phase_download, name="phase-download"),
    path("submit/<path:key>", submissions.upload, name="upload"),
    path("submissions/<slug:receipt>", submissions.detail, name="submission"),
    path("submissions/<slug:receipt>/files/<int:number>", submissions.sent_file, name="sent-file"),
    path("submissions/<slug:receipt>/logs/<str:name>", submissions.log, name="log"),
    path("submissions/<slug:receipt>/details", submissions.detailed_results, name="detailed-results"),
    path("organiser", organiser.overview, name="organiser"),
    path("organiser/teams", team_pages.teams, name="teams"),
    path("organiser/teams/approve", team_pages.approve_teams, name="approve-teams"),
    path("organiser/teams/<int:number>", on_team, name="act-on-team"),
    path("organiser/teams/<int:number>/grant", team_pages.grant, name="grant"),
    path(
        "organiser/teams/<int:number>/grants/<int:grant>/revoke", team_pages.revoke_grant, name="revoke-grant"
    ),
    path("organiser/class-list", team_pages.class_list, name="class-list"),
    path("organiser/lists/<str:name>", team_pages.listing, name="listing"),
    path("organiser/people", team_pages.people, name="people"),
    path("organiser/people/promote", team_pages.promote, name="promote"),
    path("organiser/people/<int:number>/demote", team_pages.demote, name="demote"),
    path("organiser/people/<int:number>/link", organiser.link_passed_on, name="link-passed-on"),
    path("organiser/mail", on_mail, name="failed-mail"),
    path("organiser/disk", on_disk, name="disk"),
    path("organiser/fair-play", by_button("act", page=fair_play.page, look=fair_play.ask), name="fair-play"),
    path("organiser/retry", organiser.retry_all, name="retry-all"),
    path("organiser/submissions", organiser.submissions, name="all-submissions"),
    path("organiser/submissions/<slug:receipt>", on_submission, name="act-on-submission"),
    path("organiser/notices", organiser.post_notice, name="post-notice"),
    path("organiser/notices/<int:number>/remove", organiser.remove_notice, name="remove-notice"),
    path("organiser/release/<str:phase>", release_pages.release, name="release"),
    path("organiser/release/<str:phase>/units", release_pages.serve_units, name="serve-units"),
    path("organiser/correct/<str:phase>", release_pages.correct, name="correct"),
    path("organiser/edit", release_pages.confirm_edit, name="confirm-edit"),
    path("organiser/troubles/<int:number>", on_trouble, name="trouble"),
    path("organiser/log", organiser.log, name="acts"),
]
for pattern in urlpatterns:
    if isinstance(pattern, URLPattern) and not hasattr(pattern.callback, "has_role"):
        raise TypeError(f"The view of {pattern.pattern} names no role. See accounts/access.py.")
handler400 = "sharedtask.server.error_pages.bad_request"
handler404 = "sharedtask.server.error_pages.not_found"
handler429 = "sharedtask.server.error_pages.too_many"
handler500 = "sharedtask.server.error_pages.crashed"
