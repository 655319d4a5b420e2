"""A file server on loopback that honours ranges, and can break off."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path.lstrip("/"), self.headers["Range"]))
        if (body := server.files.get(self.path.lstrip("/"))) is None:
            self.send_error(404)
            return
        tag, start = f'"{hashlib.sha1(body).hexdigest()}"', 0
        if self.headers["Range"] and server.ranges and (self.headers["If-Range"] == tag or server.ranges == "careless"):
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        if start >= len(body):
            self.send_error(416)
            return
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Type", "text/html" if body.startswith(b"<") else "text/plain")
        self.send_header("Content-Length", len(body) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        self.wfile.write(body[start:][: server.cuts.pop(0) if server.cuts else None])

    def log_message(self, *_):
        pass


@contextmanager
def mirror(monkeypatch):
    """Fill `files` by HOST/PATH. Each of `cuts` ends one response after so many bytes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.cuts, server.requests, server.ranges = {}, [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("PROTASSAY_MIRROR", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
