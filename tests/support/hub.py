"""A Hugging Face Hub on loopback, with one open data set and one gated."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34


@contextmanager
def serving(files, revision="main", refused=None):
    """`refused` maps a part of a path to the status that it gets."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = urlsplit(self.path).path
            status, headers, body = answer(path)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    def answer(path):
        if status := next((status for part, status in (refused or {}).items() if part in path), None):
            return status, {}, b""
        if "/lab/gated" in path:
            return 403, {"X-Error-Code": "GatedRepo"}, b""
        if "/lab/open" not in path and "/TimeRune/Prot-Inst-OOD" not in path:
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        if "/resolve/" in path:
            body = files[path.split(f"{COMMIT}/")[1]]
            return 200, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(body).hexdigest()}, body
        if "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(body), "oid": hashlib.sha1(body).hexdigest()}
                for name, body in files.items()
            ]
            return 200, {}, json.dumps(listed).encode()
        if "/revision/" in path and not unquote(path).endswith((f"/{revision}", COMMIT)):
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        siblings = [{"rfilename": name} for name in files]
        return 200, {}, json.dumps({"id": "lab/open", "sha": COMMIT, "siblings": siblings}).encode()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
