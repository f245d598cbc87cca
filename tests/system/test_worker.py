"""A worker that finds Redis, the log and the archive out of step."""

import asyncio
import shutil
from contextlib import asynccontextmanager, closing, suppress

import pytest

from watchnext.archive.archive import Archive
from watchnext.errors import Unavailable, WatchnextError
from watchnext.events import Event
from watchnext.log.opening import make_log
from watchnext.log.records import pack
from watchnext.running import first_to_end
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext.store.mirror import Mirror
from watchnext.store.redis import RedisStore
from watchnext_processor.intake import PollingIntake
from watchnext_processor.worker import Worker
from watchnext_trainer.archiving import archive_log


@pytest.fixture
def settings(tmp_path, redis_url, namespace):
    return Settings(data=tmp_path / "data", redis=redis_url, namespace=namespace)


@asynccontextmanager
async def opened(settings, *video_ids):
    log = make_log(settings)
    await log.start()
    try:
        await log.append(
            [(0, value) for one in video_ids for _, value in pack("events", [Event("u", one, 1)])]
        )
        yield log
    finally:
        await log.stop()


def viewed(settings):
    with closing(RedisStore(settings.redis_url(), settings.namespace, 30)) as store, suppress(Unavailable):
        store.connect()
        mirror = Mirror(store)
        mirror.catch_up()
        return [video_id for video_id, video in mirror.numbers.items() if mirror.viewers[video]]


async def work_until(settings, log, condition):
    worker = Worker(settings, log, PollingIntake(log))

    async def watch():
        while not condition(worker):
            await asyncio.sleep(0.01)

    await asyncio.wait_for(first_to_end(worker.run(), watch()), 120)


async def back_up_then_go_on(settings, backup):
    async with opened(settings, "a"):
        pass
    shutil.copy(settings.data / "log.sqlite", backup)
    async with opened(settings, "b", "c") as log:
        await work_until(settings, log, lambda _: viewed(settings) == ["a", "b", "c"])


async def test_redis_that_is_ahead_of_a_restored_log_is_rebuilt(settings, tmp_path):
    await back_up_then_go_on(settings, tmp_path / "backup")
    shutil.copy(tmp_path / "backup", settings.data / "log.sqlite")
    async with opened(settings, "d") as log:
        await work_until(settings, log, lambda _: viewed(settings) == ["a", "d"])


async def test_an_archive_that_is_ahead_of_the_log_stops_the_worker_and_redis_is_kept(settings, tmp_path):
    await back_up_then_go_on(settings, tmp_path / "backup")
    async with opened(settings) as log:
        await archive_log(log, Archive(open_shelf(settings, "archive")))
    shutil.copy(tmp_path / "backup", settings.data / "log.sqlite")
    async with opened(settings) as log:
        with pytest.raises(WatchnextError, match="ahead of the log"):
            await work_until(settings, log, lambda _: False)
    assert viewed(settings) == ["a", "b", "c"]


async def test_a_rebuild_deletes_the_old_state_and_makes_it_again(settings, tmp_path):
    await back_up_then_go_on(settings, tmp_path / "backup")
    with closing(RedisStore(settings.redis_url(), settings.namespace, 30)) as store:
        store.attach(rebuild=True)
        async with opened(settings) as log:
            await work_until(settings, log, lambda _: viewed(settings) == ["a", "b", "c"])
        assert not store.delete_retired()


async def test_another_logs_state_is_left_alone(settings, tmp_path):
    await back_up_then_go_on(settings, tmp_path / "backup")
    other = settings.model_copy(update={"data": tmp_path / "other"})
    async with opened(other, *"wxyz") as log:
        await work_until(other, log, lambda worker: "another log" in (worker.problem or ""))
    assert viewed(settings) == ["a", "b", "c"]
