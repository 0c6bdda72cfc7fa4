"""Stands in for a model: it answers every request with the same streamed reply.

Usage: python3 stand_in.py PORT FILE, where FILE holds server-sent events, as curl -N saves them.
"""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = int(sys.argv[1])
REPLY = Path(sys.argv[2]).read_bytes()


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(REPLY)

    do_GET = do_POST


ThreadingHTTPServer(("127.0.0.1", PORT), StandIn).serve_forever()
