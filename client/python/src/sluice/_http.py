"""Calls to the API, and the one place that retries them."""

import http.client
import os
import random
import ssl
import time
import urllib.request
from collections.abc import Collection
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, urlsplit

from . import _json
from ._errors import Refused, SluiceError, Unreachable
from ._runtime import Runtime

ANSWER_WITHIN = 30.0
POLL_FOR = 25.0  # short enough for the idle timeouts of most proxies
FIRST_BACKOFF = 0.1
MAX_BACKOFF = 3.0
MAX_RESPONSE = 64 << 20
NOT_FROM_SLUICE = "unexpected_response"


def path_of(collection: str, name: str, verb: str = "") -> str:
    return f"/{collection}/{quote(name, safe='')}{verb}"


class Connection:
    def __init__(self, url: str | None, token: str | None, patience: float, runtime: Runtime) -> None:
        self.url = (os.environ.get("SLUICE_URL", "") if url is None else url).strip().rstrip("/")
        self._token = (os.environ.get("SLUICE_TOKEN", "") if token is None else token).strip()
        self.runtime = runtime
        self._patience = patience
        if not self.url or not self._token:
            raise SluiceError("set SLUICE_URL and SLUICE_TOKEN, or pass url and token")
        if not self._token.isascii() or not self._token.isprintable():
            raise SluiceError("the token has a line break or another character that no token has. Copy it again")
        address = urlsplit(self.url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise SluiceError(f"{self.url!r} is not an http or https URL")
        # No handler for redirects: one would turn a POST into a GET, whose 200 could pass for a yes.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        if address.hostname not in ("localhost", "127.0.0.1", "::1"):
            self._opener.add_handler(urllib.request.ProxyHandler())

    async def call(
        self, method: str, path: str, body: Any = None, *, wait: float = 0, wait_out: Collection[str] = ()
    ) -> dict[str, Any]:
        """Send a request for as long as that is worthwhile. `wait_out` lists codes that mean "not yet"."""
        data = body if body is None or isinstance(body, bytes) else _json.dumps(body).encode()
        target = f"{path}?wait={wait}s" if wait else path
        backoff = FIRST_BACKOFF
        failing_since: float | None = None
        while True:
            sent = time.monotonic()
            try:
                answer: dict[str, Any] = await self.runtime.call(
                    lambda: self.send(method, target, data, wait + ANSWER_WITHIN)
                )
                return answer
            except (Refused, Unreachable) as error:
                # A hung server uses up patience, and a long poll that was cut short does not.
                failing_since = failing_since or min(time.monotonic(), sent + wait)
                delay = random.uniform(backoff / 2, backoff) + (error.retry_after if isinstance(error, Refused) else 0)
                if isinstance(error, Refused) and error.code in wait_out:
                    failing_since = None
                elif not is_transient(error) or time.monotonic() - failing_since + delay > self._patience:
                    raise
            await self.runtime.sleep(delay)
            backoff = min(2 * backoff, MAX_BACKOFF)

    async def poll(self, path: str) -> dict[str, Any]:
        return await self.call("GET", path, wait=POLL_FOR)

    def send(self, method: str, path: str, data: bytes | None, timeout: float) -> dict[str, Any]:
        """Make one attempt, and block meanwhile."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/api/v1{path}", data, headers, method=method)
        try:
            with self._opener.open(request, timeout=timeout) as response:
                content = response.read(MAX_RESPONSE)
                if response.length:
                    raise http.client.IncompleteRead(b"", response.length)
        except (OSError, http.client.HTTPException) as error:
            if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
                raise SluiceError(f"the certificate of {self.url} is not trusted: {error}") from error
            raise Unreachable(f"no answer from {self.url}: {error}") from error
        return _read_answer(response, content)


def _read_answer(response: http.client.HTTPResponse, content: bytes) -> dict[str, Any]:
    answer = None
    with suppress(ValueError):
        answer = _json.loads(content)
    if isinstance(answer, dict) and response.status // 100 == 2:
        return answer
    if not isinstance(answer, dict) or not isinstance(answer.get("code"), str):  # a proxy, or the wrong address
        advice = "Check that Sluice is running, and that the URL is right"
        detail = f"the server answered {response.status}, and not as Sluice does. {advice}"
        answer = {"code": NOT_FROM_SLUICE, "detail": detail}
    raise Refused(response.status, answer, _retry_after(response.getheader("Retry-After", "")))


def _retry_after(header: str) -> float:
    with suppress(ValueError):
        return max(0, int(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time.time())
    return 0


def is_transient(error: Exception) -> bool:
    if isinstance(error, Refused):
        busy = error.status == 429 and error.code in ("rate_limited", NOT_FROM_SLUICE)
        return busy or error.status in (502, 503, 504)
    return isinstance(error, Unreachable)
