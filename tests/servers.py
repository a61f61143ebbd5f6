"""Servers for tests: the page in this process or in another, and what stands around it on a Space."""

import subprocess
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil


@contextmanager
def running(blocks):
    try:
        yield blocks.local_url
    finally:
        blocks.server.force_exit = True
        blocks.close(verbose=False)


@contextmanager
def serving(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield next(line for line in server.stdout if line.startswith("Crossview is at")).split()[3]
        finally:
            with suppress(psutil.NoSuchProcess):
                for worker in psutil.Process(server.pid).children(recursive=True):
                    worker.kill()
            server.kill()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def read_body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, status, body=b"", kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def listening(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.block_on_close = False
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def proxy(url, prefix, headers=None):
    """Serve `url` under `prefix`, as nginx would. `/framed` is a page that shows it in a frame."""

    class Proxy(Handler):
        def do_GET(self):
            if self.path == "/framed":
                source = f"http://127.0.0.1:{self.server.server_port}{prefix}/"
                page = (
                    f'<body style="margin:0"><iframe src="{source}" style="width:100vw;height:99vh;border:0"></iframe>'
                )
                return self.reply(200, page.encode(), "text/html")
            if not self.path.startswith(prefix):
                return self.reply(404)
            upstream = HTTPConnection(urlsplit(url).netloc)
            passed = {
                **self.headers,
                "X-Forwarded-Host": self.headers["Host"],
                "Connection": "close",
                **(headers or {}),
            }
            with suppress(OSError):
                upstream.request(self.command, self.path.removeprefix(prefix) or "/", self.read_body(), passed)
                answer = upstream.getresponse()
                self.send_response(answer.status)
                for name, value in answer.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                while chunk := answer.read1():
                    self.wfile.write(chunk)
            return upstream.close()

        do_POST = do_GET

    with listening(Proxy) as address:
        yield address
