"""A loopback HTTP server that records requests and gives the replies that a test lines up."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

HANG_UP = (0, None)


class Seen(NamedTuple):
    method: str
    route: str
    query: dict
    rows: list
    authorization: str


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        rows = [json.loads(line) for line in body.splitlines()]
        self.server.seen.append(
            Seen(self.command, url.path, parse_qs(url.query), rows, self.headers["Authorization"])
        )
        status, reply = self.server.replies.pop(0) if self.server.replies else self.server.usual_reply
        if (status, reply) == HANG_UP:
            return
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def scripted_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.seen, server.replies, server.usual_reply = [], [], (200, {"lag": 0})
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
