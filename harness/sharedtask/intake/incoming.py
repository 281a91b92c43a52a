"""One run file as it arrives, and reading it within a task's limits."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import IO

from sharedtask.reading.archives import COMPRESSED, DAMAGED, decompressed
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import check_rows, is_binary_table, normal

MOST_LINES = 20_000_000
CHUNK_BYTES = 1 << 20
# A larger file is read for the limits first, keeping nothing. This many bytes cannot be too many lines.
KEPT_UNCHECKED_BYTES = MOST_LINES - 1


@dataclass(frozen=True)
class Incoming:
    name: str
    """The file's own name, without its folders."""
    shown: str
    """Where it came from, for the organiser."""
    open: Callable[[], IO[bytes]]
    folders: tuple[str, ...] = ()
    """Those around it, from its archive or from the path that was given."""
    archive: str | None = None
    """The name of the archive that it came in, without the ending."""

    @classmethod
    def refused(cls, name: str, shown: str, reason: str) -> "Incoming":
        def refuse() -> IO[bytes]:
            raise UnreadableError(reason)

        return cls(name, shown, refuse)

    def refusing(self, reason: str) -> "Incoming":
        return replace(self, open=self.refused(self.name, self.shown, reason).open)

    @property
    def run_name(self) -> str:
        return re.sub(rf"(?i)(\.txt)?({COMPRESSED})?$", "", normal(self.name), count=1)

    def read(self, most_bytes: int, longest_line: int, most_rows: int | None = None) -> bytes:
        """The unpacked content. Reading stops as soon as a limit is passed."""
        try:
            content = self._small(most_bytes)
            if content is not None and _has_short_lines(content, longest_line):
                return content
            if self._is_blank(most_bytes, longest_line, most_rows):
                return b""
            return self._whole(most_bytes, longest_line)
        except DAMAGED as error:
            raise UnreadableError(f"the file cannot be read or unpacked ({error}). Send it again.") from None

    def _small(self, most_bytes: int) -> bytes | None:
        chunks, size = [], 0
        with self.open() as stream:
            content = decompressed(stream)
            while chunk := content.read(CHUNK_BYTES):
                size += len(chunk)
                if size > min(most_bytes, KEPT_UNCHECKED_BYTES):
                    return None
                chunks.append(chunk)
        return b"".join(chunks)

    def _is_blank(self, most_bytes: int, longest_line: int, most_rows: int | None) -> bool:
        """Reads all of the file, and raises where it passes a limit."""
        with self.open() as stream:
            chunks = _chunks_within(decompressed(stream), most_bytes, longest_line, most_rows)
            return {chunk.isspace() for chunk in chunks} == {True}

    def _whole(self, most_bytes: int, longest_line: int) -> bytes:
        content = io.BytesIO()
        with self.open() as stream:
            # Within the limits again, since the file may have changed.
            content.writelines(_chunks_within(decompressed(stream), most_bytes, longest_line))
        return content.getvalue()


def _has_short_lines(content: bytes, longest_line: int) -> bool:
    """A quick proof: a line that is too long would fill one of these stretches."""
    step = max(longest_line // 2, 1)
    return all(content.find(b"\n", end - step, end) >= 0 for end in range(step, len(content) + 1, step))


def _chunks_within(
    stream: IO[bytes], most_bytes: int, longest_line: int, most_rows: int | None = None
) -> Iterator[bytes]:
    size, lines, line_start = 0, 1, 0
    while chunk := stream.read(min(CHUNK_BYTES, longest_line)):
        # Programs write JSON as one line.
        if not size and chunk.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
            longest_line = most_bytes
        if not size and is_binary_table(chunk):
            longest_line, most_rows = most_bytes, None
        start, size = size, size + len(chunk)
        if size > most_bytes:
            raise UnreadableError(
                f"the file is larger than this task's limit of {most_bytes:,} bytes, unpacked."
            )
        ends = [end for end in (chunk.find(b"\n"), chunk.find(b"\r")) if end >= 0]
        if start + min(ends, default=len(chunk)) - line_start > longest_line:
            raise UnreadableError(
                f"the line is longer than this task's limit of {longest_line:,} bytes.", lines
            )
        if ends:
            line_start = start + max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        lines += chunk.count(b"\n") or chunk.count(b"\r")
        check_rows(lines - 1, most_rows)
        if lines > MOST_LINES:
            raise UnreadableError(f"the file has more than the limit of {MOST_LINES:,} lines.")
        yield chunk
