"""The client against a stand-in for a proxy or a server in trouble."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sluice import Refused, Sluice, Unreachable
from sluice._runtime import Blocking

REVIEW = json.dumps({"id": "1", "url": "", "key": "k", "title": "t", "state": "pending"})


def answer(status: int, body: str = "", header: str = "X-Unused: 1") -> str:
    return f"HTTP/1.0 {status} Status\r\n{header}\r\nContent-Length: {len(body)}\r\n\r\n{body}"


class Scripted(HTTPServer):
    """Gives its answers in turn, and notes how long the client would have slept between them."""

    def __init__(self) -> None:
        self.answers: list[str] = []
        self.sleeps: list[float] = []
        answers = self.answers

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                self.rfile.read(int(self.headers["Content-Length"]))
                self.wfile.write(answers.pop(0).encode())

        super().__init__(("127.0.0.1", 0), Handler)

    def submit(self, *answers: str, patience: float = 300) -> str:
        self.answers[:] = answers
        return Sluice(f"http://127.0.0.1:{self.server_port}", "token", patience=patience).submit("k", "t").id


@pytest.fixture
def server(monkeypatch: pytest.MonkeyPatch) -> Iterator[Scripted]:
    with Scripted() as scripted:

        async def note(_: Blocking, seconds: float) -> None:
            scripted.sleeps.append(seconds)

        monkeypatch.setattr(Blocking, "sleep", note)
        threading.Thread(target=scripted.serve_forever, args=(0.01,)).start()
        yield scripted
        scripted.shutdown()


def test_it_rides_out_dropped_cut_and_overloaded_answers(server: Scripted) -> None:
    troubles = ["", answer(200, REVIEW)[:-9], answer(502, "<html>"), answer(503, "", "Retry-After: 7")]
    assert server.submit(*troubles, answer(201, REVIEW)) == "1"
    assert [int(seconds) for seconds in server.sleeps] == [0, 0, 0, 7]


def test_a_pause_is_waited_out_past_any_patience(server: Scripted) -> None:
    assert server.submit(answer(429, '{"code": "paused"}', "Retry-After: 60"), answer(201, REVIEW), patience=0) == "1"
    assert server.sleeps[0] > 60


def test_patience_ends(server: Scripted) -> None:
    with pytest.raises(Unreachable):
        server.submit("", patience=0)
    with pytest.raises(Refused, match="503"):
        server.submit(answer(503, "", "Retry-After: Fri, 01 Jan 2100 00:00:00 GMT"))


@pytest.mark.parametrize(
    "final",
    [answer(422, '{"code": "invalid"}'), answer(500), answer(200, "<html>"), answer(302, "", "Location: /login")],
)
def test_these_are_neither_retried_nor_taken_for_a_yes(server: Scripted, final: str) -> None:
    with pytest.raises(Refused):
        server.submit(final, answer(200, REVIEW))
    assert not server.sleeps
