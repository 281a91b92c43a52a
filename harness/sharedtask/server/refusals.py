"""A request that is turned down, with its HTTP status and a sentence that says what to do."""

from sharedtask.errors import SharedTaskError

DISK_FULL = "The server cannot store this now, and nothing was recorded. Tell the organiser, and try again."


class RefusalError(SharedTaskError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def too_large(limit: int) -> RefusalError:
    return RefusalError(413, f"A submission has at most {limit:,} bytes. Compress it with gzip or zip.")
