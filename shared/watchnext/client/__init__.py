"""A client for watchnext's HTTP interface. It needs httpx and nothing else."""

from watchnext.client.clients import AsyncClient, Client
from watchnext.client.exchange import Refused
from watchnext.client.types import Item, ListOptions, Neighbor, Neighbors, Token, VideoList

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
