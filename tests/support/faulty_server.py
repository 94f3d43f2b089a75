"""A file server on another origin that fails in the ways that real ones do."""

import gzip
import mimetypes
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    """How one request is answered. `drop_after` and `hold_after` count this answer's bytes."""

    body: bytes = b""
    status: int = 200
    drop_after: int | None = None
    hold_after: int | None = None
    ranges: bool = True
    announces_length: bool = True
    compressed: bool = False
    modified: str = "Fri, 01 Jan 2027 00:00:00 GMT"
    release: threading.Event = field(default_factory=threading.Event)


class FaultyServer(ThreadingHTTPServer):
    """`requests` holds each request's path and Range header."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = {}
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def offer(self, path, *answers):
        """Gives the answers in turn, and the last one from then on. Returns the URL."""
        self.answers[path] = list(answers)
        return self.url + path

    def ranges(self, path):
        return [asked for at, asked in self.requests if at == path]

    def stop(self):
        self.shutdown()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append((path, self.headers["Range"]))
        answers = self.server.answers.get(path, [Answer(status=404)])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        start = int(re.search(r"\d+", self.headers["Range"] or "0")[0]) if answer.ranges else 0
        body = gzip.compress(answer.body) if answer.compressed else answer.body[start:]
        self.send_response(206 if start and answer.status == 200 else answer.status)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream")
        self.send_header("Last-Modified", answer.modified)
        if answer.compressed:
            self.send_header("Content-Encoding", "gzip")
        if answer.announces_length:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        try:
            if answer.hold_after is not None:
                self.wfile.write(body[: answer.hold_after])
                answer.release.wait(30)
            self.wfile.write(body[answer.hold_after : answer.drop_after])
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass
