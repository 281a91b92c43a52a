"""Django's settings, from the way in which `serve` was started."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url

from sharedtask.errors import SharedTaskError
from sharedtask.server.setup import Setup

SETUP = Setup.inherited()
_address = urlsplit(SETUP.url)

SECRET_KEY = (SETUP.folder / "secret-key").read_text()
ROOT_URLCONF = "sharedtask.server.urls"
INSTALLED_APPS = [
    "sharedtask.server",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    # As an app it serves its own copy of the page that describes the API.
    "ninja",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
MIDDLEWARE = [
    "sharedtask.server.middleware.guard",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "sharedtask.server.middleware.BodyLimits",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "OPTIONS": {
            "environment": "sharedtask.server.templating.environment",
            "context_processors": ["sharedtask.server.templating.on_every_page"],
        },
    },
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    },
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
USE_I18N = False
TIME_ZONE = "UTC"

AUTH_USER_MODEL = "server.Person"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator", "NumericPasswordValidator")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "team"
LOGOUT_REDIRECT_URL = "home"
# Sessions name the first, so nobody is logged out by an upgrade.
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "allauth.account.auth_backends.AuthenticationBackend",
]
CSRF_FAILURE_VIEW = "sharedtask.server.error_pages.stale_form"

FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]
FILE_UPLOAD_TEMP_DIR = str(SETUP.folder / "incoming")
DATA_UPLOAD_MAX_NUMBER_FILES = 200
DATA_UPLOAD_MAX_MEMORY_SIZE = 100_000

# On a wildcard address the machine's names are unknown. No link is built from the Host header.
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", _address.netloc.removesuffix(f":{_address.port}")]
if SETUP.host in ("0.0.0.0", "::") and not SETUP.proxied:
    ALLOWED_HOSTS = ["*"]
CSRF_TRUSTED_ORIGINS = [SETUP.url]
if _address.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _address.netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_PRELOAD = True
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True


def _database(url: str | None, folder: Path) -> dict[str, Any]:
    if not url:
        # FULL, so that a receipt outlasts a power cut too.
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL"
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / "database.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {"init_command": pragmas, "transaction_mode": "IMMEDIATE", "timeout": 30},
        }
    advice = "DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME. Without it SQLite is used."
    if not url.startswith(("postgres://", "postgresql://")):
        raise SharedTaskError(advice)
    try:
        return dict(dj_database_url.parse(url, conn_max_age=60, conn_health_checks=True))
    except ValueError:
        raise SharedTaskError(advice) from None


DATABASES = {"default": _database(os.environ.get("DATABASE_URL"), SETUP.folder)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_SMTP_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
SENDS_MAIL = bool(os.environ.get("SHAREDTASK_SMTP"))
if SENDS_MAIL:
    try:
        _smtp = urlsplit(os.environ["SHAREDTASK_SMTP"])
        EMAIL_PORT = _smtp.port or _SMTP_PORTS[_smtp.scheme]
        if _smtp.scheme not in _SMTP_PORTS or not _smtp.hostname:
            raise ValueError
    except (KeyError, ValueError):
        raise SharedTaskError(
            "SHAREDTASK_SMTP must look like smtp+starttls://USER:PASSWORD@HOST:587, smtps://... or smtp://HOST."
        ) from None
    EMAIL_HOST = _smtp.hostname
    EMAIL_HOST_USER = unquote(_smtp.username or "")
    EMAIL_HOST_PASSWORD = unquote(_smtp.password or "")
    EMAIL_USE_TLS = _smtp.scheme == "smtp+starttls"
    EMAIL_USE_SSL = _smtp.scheme == "smtps"
    EMAIL_TIMEOUT = 15
    DEFAULT_FROM_EMAIL = os.environ.get("SHAREDTASK_MAIL_FROM") or f"noreply@{_address.hostname}"

ACCOUNT_ADAPTER = "sharedtask.server.accounts.adapters.Accounts"
ACCOUNT_SIGNUP_FORM_CLASS = "sharedtask.server.accounts.signup.NameForm"
ACCOUNT_FORMS = {"add_email": "sharedtask.server.accounts.pages.NewAddressForm"}
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_LOGIN_ON_PASSWORD_RESET = False
# Never required, since a mistyped address or a broken mail server would lock a person out.
ACCOUNT_EMAIL_VERIFICATION = "optional" if SENDS_MAIL else "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
# A whole class may sit behind one address.
ACCOUNT_RATE_LIMITS = {
    "login": "600/h/ip",
    "login_failed": None,
    "signup": "600/h/ip",
    "reset_password": "600/h/ip,5/h/key",
    "reset_password_from_key": "600/h/ip",
}
SOCIALACCOUNT_ADAPTER = "sharedtask.server.accounts.adapters.OutsideAccounts"

OUTSIDE_LOGIN = None
if _issuer := os.environ.get("SHAREDTASK_OIDC_URL"):
    if not (_issuer.startswith(("https://", "http://")) and os.environ.get("SHAREDTASK_OIDC_CLIENT_ID")):
        raise SharedTaskError(
            "SHAREDTASK_OIDC_URL must be the provider's address, like https://orcid.org, and needs "
            "SHAREDTASK_OIDC_CLIENT_ID and SHAREDTASK_OIDC_SECRET beside it."
        )
    OUTSIDE_LOGIN = os.environ.get("SHAREDTASK_OIDC_NAME") or urlsplit(_issuer).hostname
    _scope = os.environ.get("SHAREDTASK_OIDC_SCOPE", "openid profile email").split()
    _provider = {
        "provider_id": "own",
        "name": OUTSIDE_LOGIN,
        "client_id": os.environ["SHAREDTASK_OIDC_CLIENT_ID"],
        "secret": os.environ.get("SHAREDTASK_OIDC_SECRET", ""),
        "settings": {"server_url": _issuer, "scope": _scope, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "%(asctime)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "loggers": {
        "django": {"handlers": ["stderr"], "level": "ERROR"},
        "sharedtask.server": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
    },
}
