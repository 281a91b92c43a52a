"""The start of the web process and of each worker: `python -m sharedtask.server.processes.child ROLE ...`."""

import os
import signal
import sys
import threading

from sharedtask.errors import SharedTaskError
from sharedtask.server.setup import Setup


def _die_with_the_supervisor() -> None:
    """It holds the other end of our stdin, which closes however it ends."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def main(role: str, *arguments: str) -> None:
    threading.Thread(target=_die_with_the_supervisor, daemon=True).start()
    Setup.inherited().start_django()
    if role == "web":
        from sharedtask.server.processes.web import Web

        Web(listener=int(arguments[0])).run()
    elif role == "mail":
        from sharedtask.server.processes.postman import deliver

        deliver()
    elif role == "service":
        from sharedtask.server.services import service_sites

        service_sites()[arguments[0]].work(threads=int(arguments[1]))
    else:
        from sharedtask.server.processes.worker import work

        work(name=arguments[0], warm_up="warm-up" in arguments[1:])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except SharedTaskError as error:
        sys.exit(str(error))
