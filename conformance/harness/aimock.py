"""The aimock server, which gives the fake engines their words."""

import json
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

_DIRECT = build_opener(ProxyHandler({}))


class Aimock:
    def __enter__(self):
        command = ["node", Path(__file__).with_suffix(".mjs")]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.url = self._process.stdout.readline().strip()
        assert self.url, "aimock did not start."
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def script(self, fixtures):
        """Forgets all that went before. Each request then takes the next fixture, and one too many gets a 404."""
        self._ask("reset", {})
        listed = [{"match": {"model": "fake", "sequenceIndex": at}, **one} for at, one in enumerate(fixtures)]
        self._ask("fixtures", {"fixtures": listed})

    def requests(self):
        return [entry["body"] for entry in self._ask("journal")]

    def _ask(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with _DIRECT.open(Request(f"{self.url}/__aimock/{path}", data, {"Content-Type": "application/json"})) as answer:
            return json.load(answer)
