"""A video site on an origin of its own: pages with a <video>, clips, and a backend that mints tokens."""

import io
import json
import threading
import wave
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath

RATE = 8000
PAGE = """<!doctype html><video src="/clips/{seconds}.wav" muted></video>
<script src="{api}/watchnext.js"></script>
<script>
  const video = document.querySelector("video"), seen = {{ next: [], errors: [], ended: false }};
  const player = watchnext.attach(video, {{
    videoId: {video_id},
    getToken: () => fetch("/token").then((reply) => reply.json()),
    onNext: (item) => seen.next.push(item.video_id),
    onEnd: () => (seen.ended = true),
    onError: (error) => seen.errors.push(error.message),
    ...{options},
  }});
  video.play();
</script>"""


def clip(seconds):
    content = io.BytesIO()
    with wave.open(content, "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(bytes(2 * int(RATE * seconds)))
    return content.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, PurePosixPath(self.path)
        if path.parent.name == "clips":
            self.answer_range(clip(float(path.stem)))
        elif path.parent.name == "watch":
            ids = {"video_id": json.dumps(path.name), "options": json.dumps(site.options)}
            self.answer(200, "text/html", PAGE.format(api=site.api, seconds=site.seconds, **ids).encode())
        elif path.name == "token":
            self.answer(200, "application/json", json.dumps(site.mint()).encode())
        else:
            self.answer(404, "text/plain", b"Not found")

    def answer_range(self, content):
        """Chromium seeks only in what it can fetch in parts."""
        start, size = int(self.headers["Range"].removeprefix("bytes=").split("-")[0]), len(content)
        self.answer(206, "audio/wav", content[start:], {"Content-Range": f"bytes {start}-{size - 1}/{size}"})

    def answer(self, status, kind, content, headers=()):
        self.send_response(status)
        for header in {"Content-Type": kind, "Content-Length": len(content), **dict(headers)}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def video_site():
    """Set its `api`, the player's `options`, the first clip's `seconds` and `mint`, then open /watch/ID."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as site:
        site.url = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
