"""Printing replies for people."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_json(reply: object) -> None:
    print(json.dumps(reply, indent=2))


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Cells are plain text: a title cannot bring markup or terminal codes."""
    table = Table(box=None, header_style="bold", pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(CONTROL_CHARACTERS.sub(" ", str(cell))) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=400)).print(table)


def print_list(reply: Mapping[str, Any]) -> None:
    rows = [
        (place, item["video_id"], item.get("title", ""), item["reason"])
        for place, item in enumerate(reply["items"], 1)
    ]
    if rows:
        print_table(("#", "video", "title", "why"), rows)
    else:
        print("No video is left to recommend.")
