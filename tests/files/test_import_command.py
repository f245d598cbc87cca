import subprocess
import sys

import pytest
from typer.testing import CliRunner

from support.scripted_server import scripted_server
from watchnext.errors import BadInput
from watchnext_cli.importing import app

LOG = "who,item,time,ms,note\nu,b,1700000009,1500,x\nu,a,1700000001,,\n"
OPTIONS = ["--column", "user_id=who", "--column", "watch_seconds=ms", "--unit", "watch_seconds=ms"]


@pytest.fixture
def server(monkeypatch):
    with scripted_server() as server:
        monkeypatch.setenv("WATCHNEXT_URL", server.url)
        monkeypatch.setenv("WATCHNEXT_API_KEY", "secret")
        monkeypatch.delenv("WATCHNEXT_INGEST_URL", raising=False)
        yield server


def run(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


def test_it_sends_in_order_and_waits(server, write):
    server.replies = [(200, {"lag": 0}), (202, {"accepted": 2}), (200, {"lag": 2})]
    result = run("events", write(LOG), *OPTIONS)
    assert [seen.route for seen in server.seen] == ["/v1/status", "/v1/events", "/v1/status", "/v1/status"]
    assert [(row["video_id"], row.get("watch_seconds")) for row in server.seen[1].rows] == [
        ("a", None),
        ("b", 1.5),
    ]
    assert result.stdout.startswith("Imported 2 events in ")
    assert "Columns not used: note." in result.stderr


def test_a_bad_row_in_the_last_file_stops_everything_unless_skipped(server, write):
    paths = write("video_id\na\n", "1.csv"), write("video_id,season\nb,1\nc,x\n", "2.csv")
    with pytest.raises(BadInput, match="line 3, season"):
        run("videos", *paths)
    assert {seen.method for seen in server.seen} == {"GET"}
    result = run("videos", *paths, "--skip-bad-rows")
    assert "2 videos (1 skipped)" in result.stdout
    assert "line 3, season" in result.stderr


def test_a_dry_run_shows_the_reading_and_calls_nothing(server, write):
    result = run("events", write(LOG), "--dry-run", *OPTIONS)
    assert "watch_seconds <- ms (ms)" in " ".join(result.stdout.split())
    assert "Would import 2 events" in result.stdout
    assert server.seen == []


def test_an_option_without_its_value(server, write):
    with pytest.raises(BadInput, match="--column video_id=item"):
        run("events", write(LOG), "--column", "item")


def test_help_needs_no_heavy_library():
    code = "import sys, watchnext_cli.importing; print({'pydantic', 'httpx', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
