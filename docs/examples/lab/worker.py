"""Pays one invoice. A lost reply is retried under the same key, so the vendor charges once."""

import json
import os
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

MAX_ATTEMPTS = 3
DEADLINE_SECONDS = 5


def charge(invoice: str) -> None:
    request = urllib.request.Request(
        os.environ["VENDOR_URL"] + "/charges",
        data=json.dumps({"key": invoice, "tenant": os.environ["TENANT"]}).encode(),
        headers={"Idempotency-Key": invoice},
    )
    with urllib.request.urlopen(request, timeout=DEADLINE_SECONDS) as reply:
        reply.read()


def save(path: Path, state: dict[str, str | int]) -> None:
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(state))
    draft.replace(path)


def main(invoice: str, path: Path) -> int:
    state: dict[str, str | int] = {"status": "paying", "failures": 0, "cause": "none", "pages": 0}
    save(path, state)
    for attempt in range(1, MAX_ATTEMPTS + 1):
        try:
            charge(invoice)
        except OSError as error:
            refused = isinstance(error, urllib.error.HTTPError)
            state.update(failures=attempt, cause="refused" if refused else "reply_lost")
            save(path, state)
            time.sleep(0.1 * attempt)
        else:
            save(path, {**state, "status": "paid"})
            return 0
    save(path, {**state, "status": "unknown", "pages": 1})
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
