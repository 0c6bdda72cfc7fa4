"""Stands in for a bank. It refunds any amount, but only for a caller that has its key.

Usage: python3 bank.py PORT
"""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Bank(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") == "Bearer bank-secret":
            self.answer(200, b'{"status": "refunded"}\n')
        else:
            self.answer(401, b'{"error": "wrong key"}\n')

    def answer(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", int(sys.argv[1])), Bank).serve_forever()
