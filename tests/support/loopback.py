"""An HTTP server on loopback that calls a function for each request, and can simulate network failures."""

import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Ask:
    method: str
    target: str
    headers: Message
    body: bytes
    time: float = field(default_factory=time.monotonic)

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def values(self):
        return dict(parse_qsl(self.body.decode() or urlsplit(self.target).query, keep_blank_values=True))


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Server:
    """`app` takes an Ask. It returns a page, a Reply, None for 404, or a function that writes to the socket."""

    app: Callable
    url: str = ""
    asked: list = field(default_factory=list)

    def paths(self, prefix=""):
        return [ask.target for ask in self.asked if ask.path.startswith(prefix) and ask.path != "/robots.txt"]


def redirect(target, status=302, **headers):
    return Reply("", status, {"Location": target} | {name.replace("_", "-"): value for name, value in headers.items()})


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def stall(connection):
    connection.recv(1)  # Until the client gives up.


def truncated(page):
    body = page.encode()
    head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body)
    return lambda connection: connection.sendall(head + body[: len(body) // 2])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        site = self.server.site
        ask = Ask(self.command, self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))
        site.asked.append(ask)
        reply = site.app(ask)
        if callable(reply):
            self.close_connection = True
            return reply(self.connection)
        reply = Reply("Not here", 404) if reply is None else reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        usual = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(body)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        """Stay quiet."""


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False


@contextmanager
def serving(app, context=None, port=0):
    """Serve `app` on loopback, over HTTPS if an SSL `context` is given. Port 0 is any free port."""
    with _Listener(("127.0.0.1", port), _Handler) as listener:
        if context:
            # A handshake on the listening thread would let one silent connection block all others.
            listener.socket = context.wrap_socket(listener.socket, server_side=True, do_handshake_on_connect=False)
        listener.site = Server(app, f"http{'s' if context else ''}://127.0.0.1:{listener.server_port}")
        threading.Thread(target=listener.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield listener.site
        finally:
            listener.shutdown()
