"""Stands in for a payment vendor's sandbox. Its list of charges is the authority on what was paid."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

charges: list[dict[str, str]] = []
by_idempotency_key: dict[str, dict[str, str]] = {}


class Vendor(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        wanted = parse_qs(urlsplit(self.path).query).get("invoice")
        found = [c for c in charges if wanted is None or c["key"] in wanted]
        self.reply({"environment": "local", "status": "up", "charges": found})

    def do_POST(self) -> None:
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers.get("Idempotency-Key")
        charge = by_idempotency_key.get(key) if key else None
        if charge is None:
            charge = {"id": f"ch_{len(charges) + 1}", "key": order["key"], "tenant": order["tenant"]}
            charges.append(charge)
        if key:
            by_idempotency_key[key] = charge
        self.reply(charge)

    def do_DELETE(self) -> None:
        charges.clear()
        by_idempotency_key.clear()
        self.reply({})

    def reply(self, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Vendor).serve_forever()
