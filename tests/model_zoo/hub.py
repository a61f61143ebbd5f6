"""A model hub on loopback, with a cache of its own."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlparse

import huggingface_hub
from huggingface_hub import constants

COMMIT = "c0ffee" + "0" * 34


def _entry(path, data):
    entry = {"type": "file", "path": path, "size": len(data)}
    if path.endswith((".safetensors", ".bin")):
        sha256 = hashlib.sha256(data).hexdigest()
        data = f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256}\nsize {len(data)}\n".encode()
        entry["lfs"] = {"oid": sha256, "size": entry["size"], "pointerSize": len(data)}
    return entry | {"oid": hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlparse(self.path).path
        hub.requests.append((self.command, path, self.headers["User-Agent"]))
        if path.startswith("/xet/"):
            return self._xet(path)
        owner, model, *rest = path.removeprefix("/api/models").strip("/").split("/")
        files = hub.models.get(f"{owner}/{model}")
        name = "/".join(rest[2:])
        if hub.status or files is None:
            self._send(hub.status or 404)
        elif rest[:1] == ["tree"]:
            self._send(200, json.dumps([_entry(*file) for file in files.items()]).encode())
        elif rest[:1] != ["resolve"]:
            info = {"id": f"{owner}/{model}", "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            self._send(200, json.dumps(info).encode())
        elif hub.broken.get(name, ("",))[0] == self.command:
            self._send(hub.broken[name][1], headers={"Retry-After": "0"})
        elif name in hub.xet:
            token = f"http://{self.headers['Host']}/xet/token"
            self._send(200, files[name], {"X-Xet-Hash": "ab" * 32, "X-Xet-Refresh-Route": token})
        else:
            self._send(200, files[name], stall=name in hub.stalled)
        return None

    do_HEAD = do_GET

    def _xet(self, path):
        """Its storage never answers, unless `.xet_status` is set."""
        if path == "/xet/token":
            grant = {"casUrl": f"http://{self.headers['Host']}/xet", "accessToken": "x", "exp": 2**40}
            names = "X-Xet-Cas-Url", "X-Xet-Access-Token", "X-Xet-Token-Expiration"
            self._send(200, json.dumps(grant).encode(), dict(zip(names, map(str, grant.values()), strict=True)))
        elif self.server.xet_status:
            self._send(self.server.xet_status)
        else:
            self.server.closing.wait()

    def _send(self, status, body=b"", headers=None, stall=False):
        self.send_response(status)
        for header in (headers or {}).items():
            self.send_header(*header)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:-1] if stall else body)
            if stall:
                self.server.closing.wait()

    def log_message(self, *_):
        pass


@contextmanager
def mock_hub(monkeypatch, cache):
    """Fill `.models` with {name: {path: bytes}}. `.status` fails every request.

    `.broken` is {path: (method, status)}. Paths in `.stalled` never arrive whole, and those in `.xet` go by Xet.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as hub:
        hub.models, hub.broken, hub.status, hub.requests = {}, {}, None, []
        hub.stalled, hub.xet, hub.xet_status, hub.closing = set(), set(), None, threading.Event()
        url = f"http://127.0.0.1:{hub.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("HF_HUB_DISABLE_XET", "0")
        monkeypatch.setenv("HF_XET_CACHE", str(cache.with_name("xet")))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()
