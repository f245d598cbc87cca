"""A client for watchnext's HTTP interface. It needs only httpx and typing-extensions."""

from watchnext.client.clients import AsyncClient, Client
from watchnext.client.exchange import Refused
from watchnext.client.types import ListOptions
from watchnext.replies import Item, Neighbor, Neighbors, Token, VideoList

__all__ = [
    "AsyncClient",
    "Client",
    "Item",
    "ListOptions",
    "Neighbor",
    "Neighbors",
    "Refused",
    "Token",
    "VideoList",
]
