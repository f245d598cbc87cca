"""A shelf on S3-compatible storage, which has to honour conditional writes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from watchnext.errors import Unavailable, WatchnextError
from watchnext.settings import Settings

RETRY: Any = {"max_retries": 2, "retry_timeout": timedelta(seconds=5)}


class Bucket:
    def __init__(self, settings: Settings, name: str) -> None:
        # Without keys the library would go looking for some on the network.
        if not (settings.s3 and settings.s3_key_id and settings.s3_secret):
            raise WatchnextError("WATCHNEXT_S3 needs WATCHNEXT_S3_KEY_ID and WATCHNEXT_S3_SECRET.")
        self._url = f"{settings.s3.rstrip('/')}/{settings.namespace}/{name}"
        self._secrets = settings.s3_key_id.get_secret_value(), settings.s3_secret.get_secret_value()
        config: Any = {"endpoint": settings.s3_endpoint} if settings.s3_endpoint else {}
        with self._reachable():
            self._store = S3Store.from_url(
                self._url,
                config=config,
                region=settings.s3_region,
                access_key_id=self._secrets[0],
                secret_access_key=self._secrets[1],
                client_options={"allow_http": True, "connect_timeout": "3s", "timeout": "120s"},
                retry_config=RETRY,
            )

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except BaseError as error:
            cause = " ".join(str(error).partition("\n\nDebug source")[0].split())
            for secret in self._secrets:  # a refusal can quote the key
                cause = cause.replace(secret, "***")
            raise Unavailable(f"{self._url} cannot be used: {cause}") from None

    def read(self, name: str) -> bytes:
        with self._reachable():
            return bytes(self._store.get(name).bytes())

    def write(self, name: str, content: bytes) -> None:
        with self._reachable():
            self._store.put(name, content)

    def swap(self, name: str, expected: bytes | None, content: bytes) -> bool:
        with self._reachable(), suppress(FileNotFoundError, AlreadyExistsError, PreconditionError):
            mode: Any = "create"
            if expected is not None:
                found = self._store.get(name)
                mode = {"e_tag": found.meta["e_tag"]}
                if bytes(found.bytes()) != expected:
                    return False
            self._store.put(name, content, mode=mode)
            return True
        return False

    def names(self) -> list[str]:
        with self._reachable():
            return sorted(found["path"] for found in self._store.list().collect())

    def delete(self, name: str) -> None:
        with self._reachable(), suppress(FileNotFoundError):
            self._store.delete(name)
