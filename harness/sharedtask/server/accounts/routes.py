"""django-allauth's pages and ours, at the addresses that people have bookmarked and mailed."""

from allauth.account import views
from allauth.socialaccount import views as outside
from allauth.socialaccount.providers.openid_connect import views as openid
from django.urls import path, re_path

from sharedtask.server.accounts import pages
from sharedtask.server.accounts.access import for_anyone, for_people

_log_in = for_anyone(views.login)
urlpatterns = [
    path("register", pages.register, name="register"),
    path("register", pages.register, name="account_signup"),
    path("first-organiser/<str:code>", pages.first_organiser, name="first-organiser"),
    path("join/<slug:code>", pages.join, name="join"),
    path("terms", pages.terms, name="terms"),
    path("login", _log_in, name="login"),
    path("login", _log_in, name="account_login"),
    path("logout", for_anyone(views.logout), name="account_logout"),
    path("account", for_people(views.email), name="account_email"),
    path("account/delete", pages.delete_account, name="delete-account"),
    re_path(
        r"^account/confirm/(?P<key>[-:\w]+)$", for_anyone(views.confirm_email), name="account_confirm_email"
    ),
    path("password/change", for_people(views.password_change), name="account_change_password"),
    path("password/set", for_people(views.password_set), name="account_set_password"),
    path("password/forgotten", for_anyone(views.password_reset), name="account_reset_password"),
    path("password/asked", pages.password_asked, name="account_reset_password_done"),
    path("password/done", pages.password_set, name="account_reset_password_from_key_done"),
    re_path(
        r"^password/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>[-\w]+)$",
        for_anyone(views.password_reset_from_key),
        name="account_reset_password_from_key",
    ),
    path("password/new/<str:person>/<str:token>", pages.expired_link),
    path("login/cancelled", for_anyone(outside.login_cancelled), name="socialaccount_login_cancelled"),
    path("login/failed", for_anyone(outside.login_error), name="socialaccount_login_error"),
    path("login/new", for_anyone(outside.signup), name="socialaccount_signup"),
    path("account", for_people(views.email), name="socialaccount_connections"),
    path("login/<slug:provider_id>", pages.at_provider(openid.login), name="openid_connect_login"),
    path(
        "login/<slug:provider_id>/callback",
        pages.at_provider(openid.callback),
        name="openid_connect_callback",
    ),
]
