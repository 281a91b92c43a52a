"""Every route. tests/server/test_roles.py fails for one that it does not list."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.views import LogoutView
from django.http import HttpRequest
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from sharedtask.server.accounts import pages as accounts
from sharedtask.server.accounts.access import for_anyone, for_people
from sharedtask.server.api import api
from sharedtask.server.leaderboards import pages as public
from sharedtask.server.organiser import pages as organiser
from sharedtask.server.organiser import release_pages
from sharedtask.server.refusals import RefusalError
from sharedtask.server.services import service_sites
from sharedtask.server.submissions import pages as submissions
from sharedtask.server.teams import pages as team


def by_button(field: str, **views: Callable[..., Any]) -> Callable[..., Any]:
    """One address for the acts on one thing. Each has a view of its own, which the button names."""
    if not all(hasattr(view, "has_role") for view in views.values()):
        raise TypeError(f"One of these views names no role: {', '.join(views)}")

    @require_POST
    @for_people
    def route(request: HttpRequest, **names: Any) -> Any:
        view = views.get(request.POST.get(field, "").replace("-", "_"))
        if view is None:
            raise RefusalError(422, "Use one of the page's buttons.")
        return view(request, **names)

    return route


on_run = by_button(
    "change",
    describe=team.describe_run,
    primary=team.make_primary,
    withdraw=team.withdraw_run,
    restore=team.restore_run,
)
on_team = by_button(
    "act", approve=organiser.approve_team, suspend=organiser.suspend_team, lift=organiser.lift_suspension
)
on_submission = by_button(
    "act",
    retry=organiser.retry,
    cancel=organiser.cancel,
    withdraw=organiser.withdraw,
    restore=organiser.restore,
    release_output=organiser.release_output,
)
on_trouble = by_button("act", mend=organiser.mend, leave_out=organiser.leave_out)

for site in service_sites().values():
    api.add_router("", site.router())

urlpatterns = [
    path("healthz", public.health, name="health"),
    path("robots.txt", public.robots),
    path("api/v1/", api.urls),
    path("", public.home, name="home"),
    path("report/<str:name>", public.report_asset, name="report-asset"),
    path("tasks/<str:task>", public.task, name="task"),
    path("leaderboards/<path:key>", public.leaderboard, name="leaderboard"),
    path("downloads/<str:form>/<path:key>", public.download, name="download"),
    path("register", accounts.register, name="register"),
    path("first-organiser/<str:code>", accounts.first_organiser, name="first-organiser"),
    path("join/<slug:code>", accounts.join, name="join"),
    path("login", for_anyone(accounts.Login.as_view()), name="login"),
    path("logout", for_anyone(LogoutView.as_view()), name="logout"),
    path("password/forgotten", accounts.forgotten_password, name="forgotten-password"),
    path(
        "password/new/<str:uidb64>/<str:token>",
        for_anyone(accounts.NewPassword.as_view()),
        name="new-password",
    ),
    path("password/change", for_people(accounts.ChangePassword.as_view()), name="change-password"),
    path("team", team.overview, name="team"),
    path("team/invite", team.invite, name="invite"),
    path("team/invitation", team.renew_invitation, name="renew-invitation"),
    path("team/members/<int:number>/remove", team.remove_member, name="remove-member"),
    path("team/tokens", team.new_token, name="new-token"),
    path("team/tokens/<int:number>/revoke", team.revoke_token, name="revoke-token"),
    path("team/runs/<path:key>", on_run, name="change-run"),
    path("input/<path:key>", submissions.public_input, name="input"),
    path("submit/<path:key>", submissions.upload, name="upload"),
    path("submissions/<slug:receipt>", submissions.detail, name="submission"),
    path("submissions/<slug:receipt>/files/<int:number>", submissions.sent_file, name="sent-file"),
    path("submissions/<slug:receipt>/logs/<str:name>", submissions.log, name="log"),
    path("organiser", organiser.overview, name="organiser"),
    path("organiser/teams", organiser.teams, name="teams"),
    path("organiser/teams/<int:number>", on_team, name="act-on-team"),
    path("organiser/teams/<int:number>/grant", organiser.grant, name="grant"),
    path("organiser/people/<int:number>/promote", organiser.promote, name="promote"),
    path("organiser/submissions", organiser.submissions, name="all-submissions"),
    path("organiser/submissions/<slug:receipt>", on_submission, name="act-on-submission"),
    path("organiser/notices", organiser.post_notice, name="post-notice"),
    path("organiser/notices/<int:number>/remove", organiser.remove_notice, name="remove-notice"),
    path("organiser/release/<str:phase>", release_pages.release, name="release"),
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
handler500 = "sharedtask.server.error_pages.crashed"
