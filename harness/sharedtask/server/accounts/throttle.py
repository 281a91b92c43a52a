"""Limits on how often a visitor may try a password, register, or have mail sent."""

from django.conf import settings
from django.http import HttpRequest
from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from sharedtask.server.refusals import RefusalError

# There is one web process, so its memory sees every request.
_limiter = MovingWindowRateLimiter(MemoryStorage())
LOGINS_OF_ONE_VISITOR = RateLimitItemPerMinute(5, 5)
LOGINS_TO_ONE_ACCOUNT = RateLimitItemPerHour(100)
# A whole class may sit behind one address.
FORMS_FROM_ONE_ADDRESS = RateLimitItemPerHour(600)
MAILS_OF_ONE_TEAM = RateLimitItemPerHour(30)


def address_of(request: HttpRequest) -> str:
    """A proxy appends the address that it saw. What stands before it is the visitor's own claim."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.SETUP.proxied else ""
    return forwarded.rpartition(",")[2].strip() or str(request.META["REMOTE_ADDR"])


def spend(limit: RateLimitItem, *key: str) -> None:
    if not _limiter.hit(limit, *key):
        minutes = limit.get_expiry() // 60
        raise RefusalError(429, f"There were too many attempts. Wait {minutes} minutes, and try again.")


def forget(limit: RateLimitItem, *key: str) -> None:
    _limiter.clear(limit, *key)
