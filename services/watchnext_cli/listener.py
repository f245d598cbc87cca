"""The port of `serve`. The supervisor holds it, so requests queue while the web process restarts."""

import errno
import os
import socket

from watchnext.errors import WatchnextError

BACKLOG = 2048
LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class PortTaken(WatchnextError):
    pass


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise WatchnextError(f"There is no port {port}. Choose one up to 65535 with --port.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortTaken(f"Port {port} is already in use. Choose another with --port.") from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise WatchnextError(
            f"Cannot listen on {host} port {port}: {cause}. Check WATCHNEXT_HOST and --port."
        ) from None
    # Connections inherit this. A server that is handed a bare descriptor may not know to set it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = LOOPBACK_OF_WILDCARD.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
