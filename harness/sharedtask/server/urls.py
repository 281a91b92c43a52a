"""Every route. tests/server/test_roles.py fails for one that it does not list."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from sharedtask.server.accounts import pages as accounts
from sharedtask.server.api import api
from sharedtask.server.leaderboards import pages as public
from sharedtask.server.organiser import pages as organiser
from sharedtask.server.services import service_sites
from sharedtask.server.submissions import pages as submissions
from sharedtask.server.teams import pages as team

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
    path("login", accounts.Login.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("password/forgotten", accounts.forgotten_password, name="forgotten-password"),
    path("password/new/<str:uidb64>/<str:token>", accounts.NewPassword.as_view(), name="new-password"),
    path("password/change", accounts.ChangePassword.as_view(), name="change-password"),
    path("team", team.overview, name="team"),
    path("team/invite", team.invite, name="invite"),
    path("team/invitation", team.renew_invitation, name="renew-invitation"),
    path("team/members/<int:number>/remove", team.remove_member, name="remove-member"),
    path("team/tokens", team.new_token, name="new-token"),
    path("team/tokens/<int:number>/revoke", team.revoke_token, name="revoke-token"),
    path("team/runs/<path:key>", team.change_run, name="change-run"),
    path("input/<path:key>", submissions.public_input, name="input"),
    path("submit/<path:key>", submissions.upload, name="upload"),
    path("submissions/<slug:receipt>", submissions.detail, name="submission"),
    path("submissions/<slug:receipt>/files/<int:number>", submissions.sent_file, name="sent-file"),
    path("submissions/<slug:receipt>/logs/<str:name>", submissions.log, name="log"),
    path("organiser", organiser.overview, name="organiser"),
    path("organiser/teams", organiser.teams, name="teams"),
    path("organiser/teams/<int:number>", organiser.act_on_team, name="act-on-team"),
    path("organiser/teams/<int:number>/grant", organiser.grant, name="grant"),
    path("organiser/people/<int:number>/promote", organiser.promote, name="promote"),
    path("organiser/submissions", organiser.submissions, name="all-submissions"),
    path("organiser/submissions/<slug:receipt>", organiser.act_on_submission, name="act-on-submission"),
    path("organiser/notices", organiser.post_notice, name="post-notice"),
    path("organiser/notices/<int:number>/remove", organiser.remove_notice, name="remove-notice"),
    path("organiser/release/<str:phase>", organiser.release, name="release"),
    path("organiser/log", organiser.log, name="acts"),
]
handler400 = "sharedtask.server.error_pages.bad_request"
handler404 = "sharedtask.server.error_pages.not_found"
handler500 = "sharedtask.server.error_pages.crashed"
