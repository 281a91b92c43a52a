"""The same work on a Dask cluster. Workers run and score; the client stores, and gives the services."""

import json
import logging
import os
import platform
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import distributed

from sharedtask import machine
from sharedtask.cache import cached_folder
from sharedtask.errors import SharedTaskError, count
from sharedtask.evaluation.workers import Result
from sharedtask.execution.cases import CaseJob, CaseResult, run_case
from sharedtask.execution.sessions import ENDED, Sessions
from sharedtask.execution.workers import WorkerPool
from sharedtask.files import digest
from sharedtask.model.programs import Program
from sharedtask.model.registry import kind_file
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.participant._wire import Message

log = logging.getLogger(__name__)
POLL_SECONDS = 0.03
POLLS_BETWEEN_CHECKS = 150
WAIT_FOR_WORKERS_SECONDS = 600
# The name that Dask's own tools give this resource.
GPU = "GPU"
Packed = dict[str, bytes]


@dataclass(frozen=True)
class Address:
    """All that a worker needs to make the client's track, given the package and the data."""

    spec_path: Path
    spec_text: str
    kind_source: bytes | None
    dataset: str
    variant: str | None
    data_folder: Path
    measures: tuple[str, ...]
    input_as_released: bool
    earlier_listings: tuple[tuple[str, bytes], ...]
    fingerprint: tuple[tuple[str, str], ...]


def _fingerprint(track: Track) -> dict[str, str]:
    return {**track.hashes, **track.versions, "public input": digest(track.input_hashes)}


@lru_cache(maxsize=4)
def _track_at(address: Address) -> Track:
    # This is where a worker's process comes in, so here its environment is read.
    machine.settle(os.environ)
    folders = (Path(os.environ.get("SHAREDTASK_DATA") or address.data_folder).resolve(), address.data_folder)
    task = Task.load(address.spec_path, address.spec_text, address.kind_source, folders)
    tracks = [Track(task, address.dataset, address.variant, folder, address.measures) for folder in folders]
    if not (track := next((track for track in tracks if not track.absence), None)):
        raise SharedTaskError(f"On the worker {platform.node()}, {tracks[0].absence}")
    track.input_as_released = address.input_as_released
    track.earlier_listings = dict(address.earlier_listings)
    if differing := [name for name, value in address.fingerprint if _fingerprint(track).get(name) != value]:
        raise SharedTaskError(
            f"A worker differs from this machine in: {', '.join(differing)}. "
            "Install the same packages there, and give it the same data."
        )
    return track


def _call(function: Callable[..., Result], address: Address, *arguments: Any) -> Result:
    return function(_track_at(address), *arguments)


class _ProgramNotSentError(Exception):
    """The worker does not have the program yet."""


def _pack(program: Program) -> Packed:
    return {name: (program.folder / name).read_bytes() for name in program.contents.files}


def _program_here(program: Program, packed: Packed | None) -> Program:
    def unpack(folder: Path) -> None:
        if packed is None:
            raise _ProgramNotSentError
        program.contents.rebuild(folder, lambda name, path: path.write_bytes(packed[name]))

    return replace(program, folder=cached_folder("programs", program.contents.key, unpack))


def _run_on_worker(
    address: Address, job: CaseJob, packed: Packed | None, key: str
) -> tuple[CaseResult, str] | None:
    """The case's result and this attempt's name, or None if the program must be sent.

    Its calls to services are passed to the client.
    """
    track = _track_at(address)
    worker = distributed.get_worker()
    attempt = uuid.uuid4().hex
    try:
        job = replace(job, program=_program_here(job.program, packed))
    except _ProgramNotSentError:
        return None
    client = distributed.get_client()
    stop = threading.Event()
    requests = distributed.Queue(key, client)

    def relay(service: str, header: dict[str, Any], body: bytes) -> Message:
        # A queue for each call, since a program may make several at once.
        call = uuid.uuid4().hex
        replies = distributed.Queue(call, client)
        try:
            requests.put((worker.address, attempt, call, service, json.dumps(header), body))
            while not stop.wait(POLL_SECONDS):
                if replies.qsize():
                    written, arrays = replies.get()
                    return json.loads(written), bytes(arrays)
            return ENDED
        finally:
            replies.close()

    def watch() -> None:
        # Dask cannot stop a running task, but marks it when its client has gone.
        while not stop.wait(0.2):
            if getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled":
                stop.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        return run_case(track, job, relay, lambda cpus: None, stop), attempt
    finally:
        stop.set()
        requests.close()


def _check_certificates(address: str) -> None:
    """Without them Dask's client fails too, but then hangs for a long time as it closes."""
    advice = f"{address} needs the certificates that docs/cluster.md describes"
    try:
        context = distributed.Security().get_connection_args("client")["ssl_context"]
    except OSError as error:
        raise SharedTaskError(f"{advice}, and one of them cannot be read: {error}") from None
    if context is None:
        raise SharedTaskError(f"{advice}, and Dask's settings name none.")


def _connect(address: str) -> Any:
    if address.startswith("tls://"):
        _check_certificates(address)
    try:
        return distributed.Client(address, timeout=20, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise SharedTaskError(f"No Dask scheduler answers at {address}: {error}") from None


def _fetching(task: Any) -> Future[Any]:
    """The task's result, fetched in the background. If its worker is lost by then, the task runs again."""
    fetched: Future[Any] = Future()

    def fetch() -> None:
        try:
            fetched.set_result(task.result())
        except BaseException as error:
            fetched.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    return fetched


class ClusterWorkers(WorkerPool):
    remote = True

    def __init__(self, address: str, jobs: int | None) -> None:
        self._scheduler = address
        self._connecting = threading.Lock()
        self._client = _connect(address)
        try:
            self._wait_for_a_worker()
        except BaseException:
            self._client.close()
            raise
        # Each thread here only waits for one task there.
        super().__init__(jobs or max(2, sum(self._client.nthreads().values())))

    def _wait_for_a_worker(self, pause: Callable[[float], object] = time.sleep) -> None:
        """Wait while the cluster has none, or until `pause` returns true."""
        for waited in range(WAIT_FOR_WORKERS_SECONDS):
            if self._client.nthreads():
                return
            if not waited:
                log.info("Waiting for a worker to join the cluster")
            if pause(1):
                return
        raise SharedTaskError(f"The cluster has had no worker for {WAIT_FOR_WORKERS_SECONDS} s.")

    def __exit__(self, *exception: object) -> None:
        super().__exit__()
        self._client.close()

    def _reconnect(self) -> None:
        """A server outlives its scheduler, and Dask's client gives up on one that stays away for long."""
        with self._connecting:
            if self._client.status == "closed":
                self._client = _connect(self._scheduler)

    def _address(self, track: Track) -> Address:
        task = track.task
        own_kind = kind_file(task.spec.kind, task.folder)
        return Address(
            task.path,
            task.file.text,
            own_kind.read_bytes() if own_kind else None,
            track.dataset,
            track.variant,
            track.finder.data_folder,
            tuple(track.measures),
            track.input_as_released,
            tuple(track.earlier_listings.items()),
            tuple(_fingerprint(track).items()),
        )

    def _await(self, future: Any, meanwhile: Callable[[], None] = lambda: None) -> Any:
        try:
            polls = 0
            fetched = _fetching(future)
            while not fetched.done():
                meanwhile()
                if (polls := polls + 1) % POLLS_BETWEEN_CHECKS == 0:
                    self._wait_for_a_worker(self._closing.wait)
                if self._closing.wait(POLL_SECONDS):
                    raise InterruptedError
            return fetched.result()
        except (
            distributed.KilledWorker,
            distributed.CancelledError,
            distributed.comm.CommClosedError,
        ) as error:
            raise SharedTaskError(
                f"The cluster lost the work ({error}). The same command resumes it."
            ) from None
        finally:
            future.release()

    def _submit(
        self, function: Callable[..., object], *arguments: Any, key: str | None = None, gpus: int = 0
    ) -> Any:
        # Bound in advance, since Dask would search the arguments for keys and tasks of its own.
        return self._client.submit(
            partial(function, *arguments),
            key=key or f"sharedtask-{uuid.uuid4().hex}",
            resources={GPU: gpus} if gpus else None,
        )

    def _require_gpus(self, needed: int) -> None:
        """Dask would wait for ever for a worker that has them."""
        workers = self._client.sync(self._client.scheduler.identity)["workers"].values()
        if workers and all(worker["resources"].get(GPU, 0) < needed for worker in workers):
            raise SharedTaskError(
                f"The task's budget has {count(needed, 'GPU')}, and no worker of the cluster has as many. "
                f"Start a worker that has them with `--resources {GPU}={needed}`."
            )

    def call(self, function: Callable[..., Result], track: Track, *arguments: Any) -> Result:
        if track.kind.has_a_judge:
            return function(track, *arguments)
        self._reconnect()
        result: Result = self._await(self._submit(_call, function, self._address(track), *arguments))
        return result

    def run_case(
        self, track: Track, job: CaseJob, new_sessions: Callable[[], Sessions]
    ) -> tuple[CaseResult, Sessions]:
        self._reconnect()
        if needed := track.task.spec.budget.gpus:
            self._require_gpus(needed)
        # An image is large, so it travels only when the worker turns out not to have it.
        ended = self._try_case(track, job, None, new_sessions) if job.program.image else None
        ended = ended or self._try_case(track, job, _pack(job.program), new_sessions)
        assert ended
        return ended

    def _try_case(
        self, track: Track, job: CaseJob, packed: Packed | None, new_sessions: Callable[[], Sessions]
    ) -> tuple[CaseResult, Sessions] | None:
        key = f"sharedtask-{uuid.uuid4().hex}"
        requests = distributed.Queue(key, self._client)
        # A case starts again when its worker dies. Only the last attempt's calls go with the run.
        attempts: dict[str, Sessions] = {}
        failures: list[Exception] = []

        def answer(attempt: str, call: str, service: str, written: str, body: bytes) -> None:
            try:
                header, arrays = attempts[attempt].handle(service, json.loads(written), bytes(body))
                replies = distributed.Queue(call, self._client)
                replies.put((json.dumps(header), arrays))
                replies.close()
            except Exception as error:
                failures.append(error)

        def take_requests() -> None:
            if failures:
                raise failures[0]
            while requests.qsize():
                worker, *request = requests.get()
                if request[0] not in attempts:
                    if key not in self._client.processing().get(worker, ()):
                        # From a worker that was cut off, and whose case has gone to another.
                        continue
                    for earlier in attempts.values():
                        earlier.close()
                    attempts[request[0]] = new_sessions()
                threading.Thread(target=answer, args=request, daemon=True).start()

        try:
            future = self._submit(
                _run_on_worker,
                self._address(track),
                job,
                packed,
                key,
                key=key,
                gpus=track.task.spec.budget.gpus,
            )
            ended = self._await(future, take_requests)
        finally:
            for sessions in attempts.values():
                sessions.close()
            with suppress(OSError):
                requests.close()
        if ended is None:
            return None
        result, attempt = ended
        return result, attempts.get(attempt) or new_sessions()
