"""A worker for the lab's tests. It does one job, and tells the vendor directly what went wrong on the way."""

import json
import os
import socket
import sys
import time
from collections.abc import Callable
from urllib.parse import urlsplit

RUN = os.environ["RUN"]
CAREFUL = os.environ["CAREFUL"] == "yes"
PATIENCE = float(os.environ["PATIENCE"])
MARK = os.path.join(os.environ["SCRATCH"], RUN)
RESTARTED = os.path.exists(MARK)


class Trouble(Exception):
    """Its one argument is the symptom's code."""


def call(base: str, path: str, patience: float = PATIENCE) -> tuple[str, bytes]:
    """Speaks HTTP by hand, which starts faster than urllib and hides no symptom."""
    address = urlsplit(base)
    key = f"Idempotency-Key: {RUN}\r\n" if CAREFUL else ""
    try:
        with socket.create_connection((str(address.hostname), address.port or 0), patience) as conn:
            conn.sendall(f"POST {path}?run={RUN} HTTP/1.0\r\n{key}Content-Length: 2\r\n\r\n{{}}".encode())
            reply = conn.makefile("rb").read()
    except TimeoutError:
        raise Trouble("timeout") from None
    except OSError:
        raise Trouble("no_reply") from None
    head, _, body = reply.partition(b"\r\n\r\n")
    if not head:
        raise Trouble("no_reply")
    if head.split()[1] != b"200":
        raise Trouble("http_" + head.split()[1].decode())
    return head.decode(), body


def note(what: str) -> None:
    call(os.environ["DIRECT"], "/notes/" + what, 60)


def pay() -> None:
    began = time.monotonic()
    try:
        json.loads(call(os.environ["API"], "/charges")[1])
    except ValueError:
        raise Trouble("not_json") from None
    if time.monotonic() - began > float(os.environ.get("SLUGGISH", "inf")):
        note("sluggish")


def stream() -> None:
    events = call(os.environ["API"], "/stream")[1]
    if not events.endswith(b"data: done\n\n"):
        whole, _, torn = events.rpartition(b"\n\n")
        raise Trouble(f"cut_after_{whole.count(b'data:')}" if torn else "cut_between_events")
    pay()


def quote() -> None:
    try:
        fresh = json.loads(call(os.environ["API"], "/price")[1])
    except Trouble:
        fresh = json.loads(call(os.environ["FALLBACK"], "/price")[1])
    if fresh["for"] != RUN:
        note("stale")
    pay()


def grow() -> None:
    pay()
    try:
        bytearray(256 << 20)
    except MemoryError:
        note("out_of_memory")


def linger() -> None:
    pay()
    if RUN.endswith("fault-1") and not RESTARTED:
        time.sleep(60)


def detour() -> None:
    try:
        pay()
    except Trouble as trouble:
        note(trouble.args[0])
        call(os.environ["FALLBACK"], "/charges")


def main(job: Callable[[], None]) -> int:
    if RESTARTED:
        note("restarted")
    open(MARK, "w").close()
    for _ in range(1200):
        try:
            job()
        except Trouble as trouble:
            note(trouble.args[0])
            time.sleep(0.05)
        else:
            note("done")
            return 0
    return 1


if __name__ == "__main__":
    sys.exit(main({job.__name__: job for job in (pay, stream, quote, grow, linger, detour)}[sys.argv[1]]))
