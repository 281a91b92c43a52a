"""A program's stdout and stderr, kept up to a limit."""

import os
import threading
from collections.abc import Callable
from typing import IO


class Logs:
    def __init__(
        self, streams: list[IO[bytes] | None], limit: int, on_overflow: Callable[[], object]
    ) -> None:
        self._limit, self._on_overflow = limit, on_overflow
        self._kept = [bytearray() for _ in streams]
        self._sizes = [0] * len(streams)
        self._readers = [
            threading.Thread(target=self._read, args=(number, os.dup(stream.fileno())), daemon=True)
            for number, stream in enumerate(streams)
            if stream
        ]
        for reader in self._readers:
            reader.start()

    @property
    def size(self) -> int:
        return sum(self._sizes)

    def _read(self, number: int, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as stream:
            while chunk := stream.read(1 << 16):
                self._kept[number] += chunk[: max(0, self._limit - self.size)]
                self._sizes[number] += len(chunk)
                if self.size > self._limit:
                    self._on_overflow()

    def finish(self) -> list[bytes]:
        for reader in self._readers:
            reader.join(2)
        return [bytes(kept) for kept in self._kept]
