"""How commands reach the running system."""

from watchnext.client import Client
from watchnext.settings import load_settings


def connect() -> Client:
    settings = load_settings()
    return Client(settings.url, settings.key(), settings.ingest_url)
