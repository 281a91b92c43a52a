"""The process that sends the mail, and tells the organisers when something needs them."""

import logging
import time

from django.db import DatabaseError, connection

from sharedtask.server import mail
from sharedtask.server.organiser.attention import tell_organisers

log = logging.getLogger(__name__)
IDLE_SECONDS = 0.5
LOOK_SECONDS = 30


def deliver() -> None:
    next_look = time.monotonic() + LOOK_SECONDS
    while True:
        try:
            if time.monotonic() > next_look:
                next_look = time.monotonic() + LOOK_SECONDS
                tell_organisers()
            if not mail.deliver_next():
                time.sleep(IDLE_SECONDS)
        except (DatabaseError, OSError) as error:
            log.error("The mail cannot use the database or the disk, and tries again: %s", error)
            connection.close()
            time.sleep(2)
