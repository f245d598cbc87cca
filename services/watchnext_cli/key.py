"""The key of a first start. `python -m watchnext_cli.key` makes it for docker-compose.yml."""

import os
import secrets
from contextlib import suppress
from tempfile import NamedTemporaryFile

from watchnext.errors import WatchnextError
from watchnext.settings import Settings, load_settings


def new_key() -> str:
    return secrets.token_hex(24)


def ensure_key(settings: Settings) -> None:
    """Write a key that only its owner can read, unless there is one. Nobody ever sees half of it."""
    path = settings.key_path
    if not settings.api_key and not path.exists():
        try:
            with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                print(new_key(), file=draft, flush=True)
                os.fsync(draft.fileno())
                os.link(draft.name, path)
        except OSError as error:
            raise WatchnextError(
                f"Cannot write a key to {path}: {error.strerror}. Set WATCHNEXT_API_KEY instead."
            ) from None
    settings.key()  # raises if the file is empty


if __name__ == "__main__":
    ensure_key(load_settings())
