"""`watchnext serve`: the four services, and Redis unless one is given, behind one port."""

import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import Any

import httpx
from pydantic import SecretStr

from watchnext.lifeline import lifeline_variables
from watchnext.settings import Settings
from watchnext_cli.data_folder import claimed
from watchnext_cli.key import ensure_key
from watchnext_cli.listener import listen, url_of
from watchnext_cli.servers.process import Process
from watchnext_cli.servers.redis import RedisServer, private_socket
from watchnext_cli.supervisor import Child, launched, until_interrupted

CHECK_SECONDS = 0.1


def serve(settings: Settings, port: int) -> None:
    os.umask(0o077)
    with until_interrupted(), claimed(settings.data) as lock, listen(settings.host, port) as listener:
        ensure_key(settings)
        run_system(settings, listener, lambda: _announce(settings, url_of(listener)), inherited=(lock,))


def run_system(
    settings: Settings,
    listener: socket.socket,
    when_ready: Callable[[], None],
    inherited: tuple[int, ...] = (),
) -> None:
    """Keep the system running until an exception, which may come from `when_ready` in its own thread."""
    ready = threading.Event()
    errors: list[Exception] = []

    def greet(url: str) -> None:
        try:
            wait_until_ready(url)
            ready.set()
            when_ready()
        except Exception as error:
            errors.append(error)

    with ExitStack() as stack:
        children = []
        if not settings.redis:
            redis = RedisServer(settings.data, stack.enter_context(private_socket(settings.data)))
            redis.pass_fds = inherited
            children.append(Child(stack.enter_context(redis)))
            settings = settings.model_copy(update={"redis": SecretStr(redis.url)})
        services = _services(settings, listener.fileno(), inherited)
        stack.enter_context(launched(services))
        children += map(Child, services)
        threading.Thread(target=greet, args=[url_of(listener)], daemon=True).start()
        while not errors:
            for child in children:
                child.tend(time.monotonic(), ready.is_set())
            time.sleep(CHECK_SECONDS)
        raise errors[0]


def wait_until_ready(url: str) -> None:
    with httpx.Client(trust_env=False) as http:
        while True:
            with suppress(httpx.TransportError):
                if http.get(f"{url}/readyz").is_success:
                    return
            time.sleep(CHECK_SECONDS)


def child_environment(settings: Settings) -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if not name.upper().startswith("WATCHNEXT_")}
    return others | dict(_variables(settings.model_dump(exclude_defaults=True))) | lifeline_variables()


def _services(settings: Settings, listener: int, inherited: tuple[int, ...]) -> list[Process]:
    env = child_environment(settings)
    # -P keeps the user's own files, in the current folder, from shadowing our imports.
    child = [sys.executable, "-P", "-m", "watchnext_cli.child"]
    return [
        Process("web", [*child, "web", str(listener)], env=env, pass_fds=(listener, *inherited)),
        Process("processor", [*child, "processor"], env=env, pass_fds=inherited),
        Process("trainer", [*child, "trainer"], env=env, pass_fds=inherited),
    ]


def _variables(fields: Mapping[str, Any], prefix: str = "WATCHNEXT") -> Iterator[tuple[str, str]]:
    """The variables from which a child reads these settings back."""
    for field, value in fields.items():
        name = f"{prefix}_{field.upper()}"
        if isinstance(value, dict):
            yield from _variables(value, name)
        elif isinstance(value, list):
            yield name, "".join(f"{item}," for item in value) or ","
        else:
            yield name, value.get_secret_value() if isinstance(value, SecretStr) else str(value)


def _announce(settings: Settings, url: str) -> None:
    lines = [
        f"watchnext is ready at {url} (API reference: {url}/docs). Ctrl-C stops it.",
        f"  Data: {settings.data.absolute()}",
        f"  Key:  {'from WATCHNEXT_API_KEY' if settings.api_key else f'in {settings.key_path.absolute()}'}",
    ]
    if url != settings.url:
        lines.append(f"  For the other commands: export WATCHNEXT_URL={url}")
    print("\n".join(lines), flush=True)
