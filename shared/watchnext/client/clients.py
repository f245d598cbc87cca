"""The two ways to carry out a route's steps: blocking, and with asyncio."""

import asyncio
import time
from functools import cached_property
from ipaddress import ip_address
from typing import Any, Self

import httpx

from watchnext.client.exchange import Result, Steps
from watchnext.client.routes import Routes


class Client(Routes):
    """Close it when done, or use it in a `with` block. Threads may share one."""

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(**_proxy_options(self))

    def _carry_out(self, steps: Steps[Result]) -> Result:
        outcome: httpx.Response | httpx.RequestError | None = None
        while True:
            try:
                step = steps.send(outcome)
            except StopIteration as stop:
                return stop.value
            if isinstance(step, httpx.Request):
                try:
                    outcome = self._http.send(step)
                except httpx.RequestError as error:
                    outcome = error
            else:
                time.sleep(step)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Routes):
    """Close it when done, or use it in an `async with` block. Tasks may share one."""

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(**_proxy_options(self))

    async def _carry_out(self, steps: Steps[Result]) -> Result:
        outcome: httpx.Response | httpx.RequestError | None = None
        while True:
            try:
                step = steps.send(outcome)
            except StopIteration as stop:
                return stop.value
            if isinstance(step, httpx.Request):
                try:
                    outcome = await self._http.send(step)
                except httpx.RequestError as error:
                    outcome = error
            else:
                await asyncio.sleep(step)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _proxy_options(client: Routes) -> dict[str, Any]:
    """Proxy variables apply to other hosts only: a proxy's loopback is not ours, and it would see the key."""
    urls = [httpx.URL(service.url) for service in (client._api, client._ingest)]
    local = [url for url in urls if _is_this_machine(url.host)]
    return {
        "trust_env": len(local) < len(urls),
        "mounts": {f"all://{url.netloc.decode()}": None for url in local},
    }


def _is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
