"""One attempt at a side effect, and its lease."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from . import _json
from ._errors import Refused, SluiceError
from ._fields import Money
from ._http import FIRST_BACKOFF, Connection, path_of


@dataclass
class Attempt:
    """What gated work can tell Sluice besides its result. All of it is optional."""

    key: str
    """The action's key. Give it to a vendor that takes an idempotency key."""
    cost: Money | None = None
    """What it really cost. By default the hold on success, and zero on failure."""
    remote_id: str | None = None
    evidence: Any = None
    outputs: list[dict[str, Any]] = field(default_factory=list)
    lease_end: float = float("inf")
    """On the clock of time.monotonic. Heartbeats move it on."""

    @property
    def lease_ended(self) -> bool:
        """Long work should look at this before each call to the vendor, and make none once it is true."""
        return time.monotonic() >= self.lease_end

    def said(self) -> dict[str, Any]:
        return _json.present({"cost": self.cost, "remote_id": self.remote_id, "evidence": self.evidence})


_current: ContextVar[Attempt] = ContextVar("sluice_attempt")


def current_attempt() -> Attempt:
    """The attempt that the calling work, or lookup, belongs to."""
    try:
        return _current.get()
    except LookupError:
        raise SluiceError("current_attempt is only for work that the gate is running") from None


@contextmanager
def as_current(attempt: Attempt) -> Iterator[None]:
    token = _current.set(attempt)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def heartbeats(connection: Connection, action_id: str, attempt_id: str, attempt: Attempt) -> Iterator[None]:
    """Renew a lease from a thread, which goes on even if the work blocks its event loop."""
    done = threading.Event()
    path = path_of("actions", action_id, "/heartbeat")
    body = _json.dumps({"attempt_id": attempt_id}).encode()

    def beat() -> None:
        while not done.wait(max((attempt.lease_end - time.monotonic()) / 3, FIRST_BACKOFF)):
            sent = time.monotonic()
            if sent >= attempt.lease_end:
                return
            try:  # the timeout is half of the time left, so a heartbeat that hangs leaves time for another
                renewed = connection.send("POST", path, body, (attempt.lease_end - sent) / 2)
                attempt.lease_end = max(attempt.lease_end, sent + renewed.get("lease_seconds", 0))
            except SluiceError as error:
                if isinstance(error, Refused) and error.code == "attempt_closed":
                    attempt.lease_end = sent

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()  # not joined: a late heartbeat changes nothing, and a hung one must not delay the result
