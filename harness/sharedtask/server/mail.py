"""Mail waits in the database until a process of its own has sent it, so no page waits for a mail server."""

import logging
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone

from sharedtask.server.live import schedule
from sharedtask.server.models import Mail, Person

log = logging.getLogger(__name__)
FIRST_PAUSE_SECONDS = 5
LONGEST_PAUSE_SECONDS = 3600


def link(path: str) -> str:
    return f"{settings.SETUP.url}{path}"


def send_to_all(addresses: Iterable[str], subject: str, text: str) -> int:
    """Gives how many mails now wait, which is none on a site that sends no mail."""
    if not settings.SENDS_MAIL:
        return 0
    subject = " ".join(f"{schedule().site.title}: {subject}".split())
    mails = [Mail(address=address, subject=subject, text=text) for address in dict.fromkeys(addresses)]
    return len(Mail.objects.bulk_create(mails))


def send(address: str, subject: str, text: str) -> bool:
    return bool(send_to_all([address], subject, text))


def participants() -> list[str]:
    return list(Person.objects.filter(team__approved=True).values_list("email", flat=True))


def is_failing() -> bool:
    return Mail.objects.exclude(failure="").exists()


def deliver_next() -> bool:
    """Whether one was due. A mail is deleted once it is sent, since it may hold a secret link."""
    mail = Mail.objects.filter(due__lte=timezone.now()).order_by("tries", "id").first()
    if mail is None:
        return False
    this = Mail.objects.filter(pk=mail.pk)
    try:
        send_mail(mail.subject, mail.text, None, [mail.address])
    except (OSError, ValueError) as error:
        if not mail.tries:
            log.error("A mail could not be sent, and will be tried again: %s", error)
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(mail.tries, 20), LONGEST_PAUSE_SECONDS)
        failure = str(error) or type(error).__name__
        this.update(tries=mail.tries + 1, failure=failure, due=timezone.now() + timedelta(seconds=pause))
    else:
        this.delete()
    return True
