"""`watchnext demo`: the whole system on a simulated video site, apart from any real data."""

import itertools
import os
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from watchnext.client import Client
from watchnext.errors import Unavailable
from watchnext.fields import now_ms
from watchnext.settings import Settings
from watchnext.simulator import Site
from watchnext_cli.key import new_key
from watchnext_cli.listener import PortTaken, listen, url_of
from watchnext_cli.serve import run_system
from watchnext_cli.servers.kafka import local_kafka
from watchnext_cli.servers.ports import LOOPBACK
from watchnext_cli.show import print_list
from watchnext_cli.supervisor import until_interrupted

NAMESPACE = "demo"
USUAL_PORT = 8000
VIDEOS, VIEWERS, EVENTS = 1500, 1500, 30_000
VIEWS_A_SECOND = 10
AUTOPLAY_SHARE = 0.25
SECONDS_AN_UPLOAD = 60


def demo(settings: Settings, port: int | None, kafka: bool) -> None:
    """Of the user's settings it takes only the device, so it cannot reach their servers or files."""
    os.umask(0o077)
    with until_interrupted(), ExitStack() as stack:
        listener = stack.enter_context(demo_listener(port))
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="watchnext-demo-")))
        print("Starting watchnext on a simulated video site. A first start compiles its kernels.", flush=True)
        own = Settings.model_construct(
            data=folder,
            namespace=NAMESPACE,
            url=url_of(listener),
            api_key=SecretStr(new_key()),
            kafka=stack.enter_context(local_kafka(folder)).servers if kafka else None,
            device=settings.device,
        )
        run_system(own, listener, lambda: _play(own, with_directions=True))


def traffic(settings: Settings) -> None:
    """The demo's traffic alone, for docker-compose.yml."""
    if settings.namespace != NAMESPACE:
        print(f"No simulated traffic: it goes only to the namespace {NAMESPACE}, not {settings.namespace}.")
        return
    with until_interrupted():
        _play(settings, with_directions=False)


def demo_listener(port: int | None) -> socket.socket:
    try:
        return listen(LOOPBACK, port or USUAL_PORT)
    except PortTaken:
        if port:
            raise
        return listen(LOOPBACK, 0)


def _play(settings: Settings, with_directions: bool) -> None:
    site = Site(videos=VIDEOS, viewers=VIEWERS, now_ms=now_ms())
    with Client(settings.url, settings.key(), settings.ingest_url) as client:
        user_id, video_id = _load(client, site)
        print(f'\nUp next for {user_id}, who is watching "{client.get_video(video_id)["title"]}":\n')
        print_list(client.playlist(user_id, video_id))
        if with_directions:
            _print_directions(settings, user_id)
        sys.stdout.flush()
        client.train()
        _keep_watching(client, site)


def _load(client: Client, site: Site) -> tuple[str, str]:
    """Send the site's past. Returns the viewer and the video of its last like."""
    history = site.history(EVENTS)
    print(f"Loading {VIDEOS:,} videos, {VIEWERS:,} viewers and {EVENTS:,} events.", flush=True)
    client.put_videos(site.videos().iter_rows(named=True))
    client.put_users(site.users().iter_rows(named=True))
    client.send_events(history.iter_rows(named=True))
    client.wait_until_applied()
    return history.filter(type="like").select("user_id", "video_id").row(-1)


def _print_directions(settings: Settings, user_id: str) -> None:
    url, key = settings.url, settings.key()
    print(
        f"""
The demo is running at {url}

  Console:   {url}/#key={key}
  Playlist:  curl -H 'Authorization: Bearer {key}' '{url}/v1/playlist?user_id={user_id}'
  Commands:  export WATCHNEXT_URL={url} WATCHNEXT_API_KEY={key}

Simulated viewers keep watching, and a model is training. Ctrl-C stops it all and deletes its data."""
    )


def _keep_watching(client: Client, site: Site) -> None:
    for second in itertools.count(1):
        time.sleep(1)
        try:
            if second % SECONDS_AN_UPLOAD == 0:
                client.put_videos(site.upload(1, now_ms()).iter_rows(named=True))
            events = site.live(VIEWS_A_SECOND, now_ms())
            client.send_events(events.iter_rows(named=True))
            watching = events.filter(type="watch").select("user_id", "video_id")
            for user_id, video_id in watching.sample(fraction=AUTOPLAY_SHARE).iter_rows():
                _autoplay(client, site, user_id, video_id)
        except Unavailable as error:
            print(f"The simulated traffic is waiting: {error}", file=sys.stderr)


def _autoplay(client: Client, site: Site, user_id: str, video_id: str) -> None:
    """As a player does: ask what comes next, and name the list in the events, which feeds the report."""
    playlist = client.playlist(user_id, video_id)
    events = site.autoplay(user_id, [item["video_id"] for item in playlist["items"]], now_ms())
    client.send_events(event | {"playlist_id": playlist["playlist_id"]} for event in events.to_dicts())
