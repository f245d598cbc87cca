"""The trainer's passes over an embedded log, with no service around them."""

import asyncio
import random

import polars as pl
import pytest

from support.recount import START_MS, Recount, watches
from support.replaying import Replay, as_record
from support.stored_models import save_model
from watchnext.archive import archive as archive_module
from watchnext.archive.archive import MANIFEST, Archive
from watchnext.archive.history import read_archived, read_history
from watchnext.errors import Unavailable, WatchnextError
from watchnext.events import Event
from watchnext.fields import now_ms
from watchnext.log.embedded import EmbeddedLog
from watchnext.log.records import Erasure, pack
from watchnext.models.shelved import ShelvedModels
from watchnext.profiles import digest
from watchnext.shelf import Folder
from watchnext_cli.exporting import export_archived
from watchnext_trainer.archiving import archive_log, expire_idle, scrub_models


class Site:
    def __init__(self, folder):
        self.log, self.shelf = EmbeddedLog(folder / "log.sqlite"), Folder(folder / "archive")
        self.archive, self.live = Archive(self.shelf), Replay()

    async def send(self, kind, *rows):
        await self.log.append([(0, value) for _, value in pack(kind, list(rows))])

    async def keep(self, archive=None):
        """Process what is new, then archive it."""
        if placed := (await self.log.read({0: self.live.offset}, 10**9)).unpack()[0]:
            self.live.apply(*(one.record for one in placed))
        await archive_log(self.log, archive or self.archive)

    def rebuilt(self):
        replay, start = Replay(), 0
        while start < self.archive.manifest().end(0):
            placed, start = self.archive.replay(0, start)
            replay.apply(*(one.record for one in placed))
        return replay

    def events(self):
        return read_archived(self.archive).events.select("user_id", "video_id").rows()


@pytest.fixture
async def site(tmp_path, monkeypatch):
    monkeypatch.setattr(archive_module, "FULL_ROWS", 40)
    monkeypatch.setattr(archive_module, "REPLAY_ROWS", 15)
    site = Site(tmp_path)
    await site.log.start()
    yield site
    await site.log.stop()


@pytest.mark.parametrize("seed", range(4))
async def test_the_live_state_a_rebuild_and_an_export_agree_through_erasures_and_expiries(site, seed):
    rng, sent = random.Random(seed), watches(seed, 300, viewers=25, videos=15)
    for step in range(0, 300, 10):
        time_ms = sent[step]["timestamp"]
        if rng.random() < 0.4:
            erasure = Erasure(digest(f"u{rng.randrange(25)}"), time_ms - rng.choice([1, 9000]))
            await site.send("erasures", erasure)
        await site.send("events", *as_record(sent[max(step - 5, 0) : step + 10]).events)
        if rng.random() < 0.5:
            await expire_idle(site.log, site.archive, time_ms - 30_000)  # on an archive that is behind
            await site.keep()
    before_the_pass = (await read_history(site.archive, site.log)).events
    await site.keep()
    events = read_archived(site.archive).events
    assert events.equals(before_the_pass)
    recount, rebuilt = Recount(events.to_dicts()), site.rebuilt()
    assert 0 < recount.views < Recount(sent).views
    for video in site.live.mirror.video_ids:
        assert site.live.neighbors(video) == rebuilt.neighbors(video) == recount.neighbors(video)


async def test_an_erasure_takes_the_profile_and_mentions_and_keeps_a_later_profile(site):
    await site.send("profiles", {"user_id": "gone", "age": 30}, {"user_id": "fan", "follows": ["gone", "x"]})
    await site.keep()
    clock_ahead_ms = now_ms() + 60_000
    await site.send("erasures", Erasure(digest("gone"), clock_ahead_ms))
    await site.keep()
    assert read_archived(site.archive).profiles == {"fan": {"user_id": "fan", "follows": ["x"]}}
    await site.send("profiles", {"user_id": "gone", "interests": ["new"]})
    await site.keep()
    assert read_archived(site.archive).profiles["gone"] == {"user_id": "gone", "interests": ["new"]}


async def test_a_recent_profile_keeps_a_viewer_from_expiring(site):
    await site.send("events", Event("idle", "v", START_MS), Event("edited", "v", START_MS))
    await site.send("profiles", {"user_id": "edited", "age": 30})
    await site.keep()
    await expire_idle(site.log, site.archive, START_MS + 1)
    await site.keep()
    assert site.events() == [("edited", "v")]


async def test_kept_models_forget_an_erased_viewer_once(site, tmp_path):
    models = ShelvedModels(Folder(tmp_path / "models"))
    save_model(models, "1", ["gone", "stays"])
    damaged = save_model(models, "2", ["gone"])
    models.shelf.write(damaged.arrays_name, b"damaged")
    await site.send("erasures", Erasure(digest("gone"), 1))
    await site.keep()
    scrub_models(site.archive, models)
    models.tidy()
    assert models.versions() == ["1"]
    assert list(models.load(models.card("1")).viewer_rows) == [digest("stays")]
    assert not any(digest("gone").encode() in models.shelf.read(name) for name in models.shelf.names())


@pytest.mark.parametrize("step", ["write", "swap", "delete"])
async def test_a_crash_at_any_step_of_a_pass_loses_and_leaves_nothing(site, step):
    def crash(*_):
        raise OSError("No space left on device")

    await site.send("events", Event("a", "v", 1))
    await site.keep()
    await site.send("events", Event("b", "v", 2))
    setattr(site.shelf, step, crash)
    with pytest.raises(OSError, match="No space"):
        await site.keep()
    delattr(site.shelf, step)
    await site.keep()
    assert site.events() == [("a", "v"), ("b", "v")]
    assert len(site.shelf.names()) == 2


@pytest.mark.parametrize("rival", ["tidies", "archives"])
async def test_a_trainer_that_froze_before_its_swap_is_refused(site, tmp_path, rival):
    await site.send("events", Event("a", "v", 1))
    await site.keep()
    await site.send("events", Event("b", "v", 2))
    shelf, loop = Folder(tmp_path / "archive"), asyncio.get_running_loop()

    def late_swap(*arguments):
        if rival == "tidies":
            site.archive.tidy()
        else:
            asyncio.run_coroutine_threadsafe(site.keep(), loop).result()
        return Folder.swap(shelf, *arguments)

    shelf.swap = late_swap
    with pytest.raises(Unavailable, match="Another trainer"):
        await site.keep(Archive(shelf))
    await site.keep()
    assert site.events() == [("a", "v"), ("b", "v")]


async def test_an_archive_of_another_log_or_a_damaged_one_is_named(site, tmp_path):
    await site.send("events", Event("a", "v", 1))
    await site.keep()
    other = EmbeddedLog(tmp_path / "other.sqlite")
    await other.start()
    with pytest.raises(WatchnextError, match="another log"):
        await archive_log(other, site.archive)
    await other.stop()
    for name in (site.archive.manifest().parts[0].name, MANIFEST):
        site.shelf.write(name, b"damaged")
        with pytest.raises(WatchnextError, match=f"{name} is damaged"):
            site.events()


async def test_an_offline_export_of_the_wrong_folder_keeps_the_last_backup(site, tmp_path, monkeypatch):
    await site.send("events", Event("a", "v", 1))
    await site.keep()
    backup = tmp_path / "backup"
    monkeypatch.setenv("WATCHNEXT_DATA", str(tmp_path))
    export_archived(backup)
    monkeypatch.setenv("WATCHNEXT_DATA", str(tmp_path / "typo"))
    with pytest.raises(WatchnextError, match=r"Nothing is archived in .*typo"):
        export_archived(backup)
    assert pl.read_parquet(backup / "events.parquet")["user_id"].to_list() == ["a"]
