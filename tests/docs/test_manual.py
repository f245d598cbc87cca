import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.logs import chained_events
from support.system import WATCHNEXT, System
from watchnext.settings import ConcatNetSettings, RuleSettings, Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language, holding):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    found = [block for block in blocks if holding in block]
    assert found
    return "".join(found)


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    with System(folder, data=folder / "watchnext-data") as running:
        (running.data / "api-key").write_text(running.key)
        running.env["PATH"] = f"{Path(WATCHNEXT).parent}:{running.env['PATH']}"
        yield running


def run(system, program, example):
    example = example.replace("127.0.0.1:8000", f"127.0.0.1:{system.port}")
    done = subprocess.run(
        [*program, example], cwd=system.folder, env=system.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_curls(system, example):
    strict = 'curl() { command curl --silent --fail-with-body --noproxy "*" "$@"; echo; }\n'
    return list(map(json.loads, run(system, ["bash", "-ec"], strict + example).splitlines()))


def test_the_readmes_event_gives_a_playlist(system):
    *_, playlist = run_curls(system, examples("README.md", "sh", "curl"))
    assert [item["title"] for item in playlist["items"]] == ["Spelt"]


def test_the_guides_curl_lines(system):
    _, accepted, playlist, token = run_curls(system, examples("docs/api.md", "sh", "curl"))
    assert accepted == {"accepted": 1} and token["token"]
    assert "b" in [item["video_id"] for item in playlist["items"]]
    assert run_curls(system, examples("docs/player.md", "sh", "curl"))[0]["token"]


def test_the_guides_python(system):
    run(system, [sys.executable, "-c"], examples("docs/client.md", "python", "import os"))
    assert "intro" not in system.ids("playlist", user_id="42", count=100)
    run(system, [sys.executable, "-c"], examples("docs/deploy.md", "python", "simulator"))
    assert "Would import 100,000 events" in system.cli("import", "events", "events.parquet", "--dry-run")


def test_the_readmes_import(system):
    events = chained_events(40, first_viewer=180)
    lines = (
        f"{one.user_id[1:]}\t{one.video_id[1:]}\t{one.rating:.0f}\t{one.time_ms // 1000}\n" for one in events
    )
    (system.folder / "u.data").write_text("".join(lines))
    films = (f"{video}|Film {video} (1999)|01-Jan-1999||{'|0' * 18}|1\n" for video in range(120))
    (system.folder / "u.item").write_text("".join(films))

    said = run(system, ["bash", "-ec"], examples("README.md", "sh", "watchnext import"))

    assert "learned from" in said and "because you watched Film" in said and "NDCG@10" in said


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_every_setting_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    names = [*Settings.model_fields, *RuleSettings.model_fields, *ConcatNetSettings.model_fields]
    assert [name for name in names if name.removeprefix("kafka_").upper() not in manual] == []
