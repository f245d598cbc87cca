"""The commands that talk to a running system."""

import time
from typing import Any

from rich.console import Console

from watchnext.client import Client
from watchnext.errors import WatchnextError
from watchnext.replies import SILENCE
from watchnext_cli.show import print_table

POLL_SECONDS = 0.1
PICK_UP_SECONDS = 120


def train(client: Client) -> None:
    request = client.train()["request"]
    with Console(stderr=True).status("Waiting for the trainer") as spinner:
        while (training := (status := client.status())["training"]).get("answered", 0) < request:
            if (problem := status["problems"].get("training", "")).startswith(SILENCE):
                raise WatchnextError(problem)
            if training["requested"] < request:  # Redis has forgotten the request
                request = client.train()["request"]
            spinner.update(f"Training: {training.get('stage') or 'waiting for the trainer'}")
            time.sleep(POLL_SECONDS * 2)
    last = training["last"]
    if last["outcome"] == "failed":
        raise WatchnextError(last["message"])
    if last["version"]:
        _wait_until_served(client, last["version"])
    stays = f" Model {status['model']} stays." if status["model"] and not last["version"] else ""
    print(last["message"] + stays)


def _wait_until_served(client: Client, version: str) -> None:
    deadline = time.monotonic() + PICK_UP_SECONDS
    while (status := client.status())["model"] != version:
        if time.monotonic() > deadline:
            cause = status["problems"].get("model", "Does it share the trainer's WATCHNEXT_DATA?")
            raise WatchnextError(f"Model {version} is published, but the API has not picked it up. {cause}")
        time.sleep(POLL_SECONDS)


def show_status(status: dict[str, Any]) -> None:
    last = status["training"].get("last")
    to_apply, to_refresh = status["records_to_apply"], status["batches_to_refresh"]
    rows = [
        ("ready", "yes" if status["ready"] else f"no: {status['waiting_for']}"),
        ("lag", f"{to_apply:,} records to apply, {to_refresh:,} batches to refresh"),
        ("views", f"{status['views']:,}"),
        ("videos", f"{status['videos']:,}"),
        ("model", status["model"] or "none yet; lists use the fixed blend"),
        ("training", status["training"].get("stage") or (last["message"] if last else "none yet")),
        ("log", f"{status['log']}, {status['dead_letters']:,} dead letters"),
        ("redis", f"{status['redis_bytes'] / 2**20:,.1f} MiB"),
    ]
    print_table(("watchnext", "healthy" if status["healthy"] else "NOT HEALTHY"), rows)
    for part, cause in status["problems"].items():
        Console().print(f"{part}: {cause}", style="red", markup=False, highlight=False, soft_wrap=True)


def show_models(reply: dict[str, Any]) -> None:
    rows = [
        (
            "*" * (card["version"] == reply["current"]),
            card["version"],
            f"{card.get('views', 0):,}",
            card.get("problem") or card["report"]["verdict"],
            ", ".join(card.get("report", {}).get("sources", ())),
        )
        for card in reply["models"]
    ]
    if rows:
        print_table(("served", "version", "views", "scores", "sources"), rows)
    else:
        print("No model yet. Run `watchnext train`.")


def roll_back(client: Client, version: str | None) -> None:
    reply = client.request("GET", "/v1/models")
    earlier = (card["version"] for card in reply["models"] if card["version"] < (reply["current"] or ""))
    if not (version := version or next(earlier, None)):
        raise WatchnextError("No earlier model is kept.")
    client.request("POST", "/v1/models", json={"version": version})
    _wait_until_served(client, version)
    print(f"Model {version} is served, until a later training passes the gate.")


def rebuild(client: Client) -> None:
    client.rebuild()
    with Console(stderr=True).status("Rebuilding"):
        client.wait_until_applied()
    print(f"Rebuilt: {client.status()['views']:,} views.")
