"""What the Python drivers share. The Go package driver describes the jobs."""

import json
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypedDict


class Batch(TypedDict):
    values: list[str]
    abort: bool


class Job(TypedDict):
    id: int
    action: str
    address: str
    username: str
    password: str
    topic: str
    batches: list[Batch]
    codec: str
    idempotent: bool
    transactionalId: str
    group: str
    protocol: Literal["eager", "cooperative", "kip848"]
    pattern: str
    since: int
    output: str
    count: int
    abort: bool


_stopped: set[int] = set()
_printing = threading.Lock()


def running(job: Job) -> bool:
    return job["id"] not in _stopped


def _report(job: Job, **event: object) -> None:
    with _printing:
        print(json.dumps({"id": job["id"], **event}), flush=True)


def report_record(job: Job, topic: str | None, partition: int | None, offset: int | None, value: bytes | None) -> None:
    _report(job, record={"topic": topic, "partition": partition, "offset": offset, "value": (value or b"").decode()})


def report_revoked(job: Job, partitions: Iterable[int]) -> None:
    _report(job, revoked=list(partitions))


def serve(actions: Mapping[str, Callable[[Job], None]]) -> None:
    def run(job: Job) -> None:
        try:
            actions[job["action"]](job)
            _report(job, done=True)
        except Exception:
            _report(job, done=True, error=traceback.format_exc())

    for line in sys.stdin:
        job: Job = json.loads(line)
        if job["action"] == "stop":
            _stopped.add(job["id"])
        else:
            threading.Thread(target=run, args=(job,)).start()
    os._exit(0)  # Without waiting for a job that hangs.
