"""Every list and method, over plain HTTP and through the Python client."""

import polars as pl

from benchmarks.figures import Figure, Figures, percentiles, show_note
from benchmarks.run import Run
from benchmarks.targets import CLIENT_EVENTS, CLIENT_PLAYLISTS, LIST_UNIT, NARROW, STEADY
from watchnext.funnel.request import METHOD_NAMES

MAIN_REQUESTS, OTHER_REQUESTS, WARMING_REQUESTS = 5000, 2000, 50
STEADY_RATE = 500
SENT_EVENTS = 20_000
SMALLEST_CATEGORY = 12  # enough videos to fill a list


def lists(run: Run) -> Figures:
    if not run.settle()["model"]:
        show_note("No model is served, so these lists use the fixed blend.")
    labels = run.site.videos["categories"].explode().drop_nulls().value_counts().sort("count", "categories")
    rarest, videos = labels.filter(pl.col("count") >= SMALLEST_CATEGORY).row(0)
    show_note(f"The rarest category is {rarest}, with {videos:,} videos.")
    for route, field in (("playlist", "user_id"), ("related", "video_id")):
        yield _rate(run, route, run.gets(route, field, MAIN_REQUESTS))
        yield _rate(run, route + NARROW, run.gets(route, field, MAIN_REQUESTS, category=rarest))
    for route in ("home", "trending", "continue"):
        yield _rate(run, route, run.gets(route, "user_id", OTHER_REQUESTS))
    for method in METHOD_NAMES:
        yield _rate(run, f"method={method}", run.gets("playlist", "user_id", OTHER_REQUESTS, method=method))
    playlists = run.gets("playlist", "user_id", MAIN_REQUESTS)
    with run.cost() as cost:
        latencies = run.drive(playlists, STEADY_RATE)
    yield from percentiles(STEADY, latencies)
    yield Figure(f"{STEADY}, Redis alone", cost.by_process["redis"] / len(playlists) * 1e6, "CPU-µs a list")


def client(run: Run) -> Figures:
    viewers = run.ids("user_id", OTHER_REQUESTS)
    with run.cost() as cost:
        for user_id in viewers:
            run.client.playlist(user_id)
    yield Figure(CLIENT_PLAYLISTS, len(viewers) / cost.seconds, "lists a second")
    events = run.new_events(SENT_EVENTS).to_dicts()
    with run.cost() as cost:
        run.client.send_events(events)
    yield Figure(CLIENT_EVENTS, len(events) / cost.seconds, "events a second")
    run.settle()


def _rate(run: Run, what: str, requests: list[bytes]) -> Figure:
    run.drive(requests[-WARMING_REQUESTS:])
    with run.cost() as cost:
        run.drive(requests)
    return Figure(what, len(requests) / cost.cpu_seconds, LIST_UNIT)
