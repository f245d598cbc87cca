"""`watchnext report`."""

from typing import Annotated, Any

import typer

COLUMNS = {  # a figure -> its heading and format
    "viewers": ("viewers", ",d"),
    "impressions": ("shown", ",d"),
    "plays": ("plays", ",d"),
    "play_through_rate": ("played through", ".1%"),
    "bounce_rate": ("bounced", ".1%"),
    "take_rate": ("taken", ".1%"),
    "watch_seconds_per_play": ("seconds a play", ",.0f"),
    "watch_seconds_per_viewer": ("seconds a viewer", ",.0f"),
    "plays_per_viewer": ("plays a viewer", ".2f"),
}


def report(
    since: Annotated[str | None, typer.Option(help="Only events from this time on (RFC 3339).")] = None,
    until: Annotated[str | None, typer.Option(help="Only events before this time.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's reply.")] = False,
) -> None:
    """Show what came of each list and model version, and of the experiment."""
    from watchnext_cli.connection import connect
    from watchnext_cli.show import print_json

    period = {name: time for name, time in (("since", since), ("until", until)) if time}
    with connect() as client:
        reply = client.request("GET", "/v1/report", params=period)
    (print_json if as_json else _print_report)(reply)


def _print_report(reply: dict[str, Any]) -> None:
    if not reply["lists"]:
        print("No event names a list yet. Send each list's `playlist_id` with the plays that it led to.")
        return
    _print_figures(("list", "model", "method"), reply["lists"])
    if experiment := reply["experiment"]:
        first, second = (arm["method"] for arm in experiment["arms"])
        print("\nThe experiment:")
        _print_figures(("method",), experiment["arms"])
        print(f"\n{second} minus {first}, with {experiment['confidence']:.0%} intervals:")
        for name, difference in experiment["difference"].items():
            heading, style = COLUMNS[name]
            line = f"{{estimate:+{style}}} ({{low:+{style}}} to {{high:+{style}}})"
            print(f"  {heading}: {line.format(**difference) if difference else 'too few viewers'}")


def _print_figures(names: tuple[str, ...], rows: list[dict[str, Any]]) -> None:
    from watchnext_cli.show import print_table

    columns = {name: (name, "") for name in names} | COLUMNS
    cells = [
        ["-" if row[name] is None else format(row[name], style) for name, (_, style) in columns.items()]
        for row in rows
    ]
    print_table([heading for heading, _ in columns.values()], cells)
