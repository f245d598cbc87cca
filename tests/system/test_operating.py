"""Moving, restoring, retention and kept models, starting from an embedded system."""

import json
import shutil

import pytest

from support.cluster import disk_full, frozen, metric
from support.recount import START_MS, Recount, watches
from support.stored_models import save_model
from support.system import System, wait_for
from watchnext.fields import now_ms
from watchnext.models.shelved import ShelvedModels
from watchnext.shelf import Folder
from watchnext.simulator import Site
from watchnext.store.redis import RedisStore
from watchnext.store.rows import POSITION_BYTES
from watchnext_cli.servers.redis import RedisServer

SITE = Site(videos=60, viewers=40, now_ms=START_MS)
VIDEOS, USERS = SITE.videos().to_dicts(), SITE.users().to_dicts()
FILES = {"videos": "videos.ndjson", "users": "users.ndjson", "events": "events.parquet"}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with System(tmp_path_factory.mktemp("operating"), archive_every=1, train_limit=0.05) as system:
        system.post("videos", VIDEOS)
        system.post("users", USERS)
        system.send(SITE.history(2500).to_dicts())
        who, what = USERS[0]["user_id"], VIDEOS[0]["video_id"]
        system.send(
            [
                {"user_id": who, "type": "search", "query": "lemon cake", "timestamp": START_MS},
                {
                    "user_id": who,
                    "video_id": what,
                    "type": "impression",
                    "playlist_id": "p",
                    "timestamp": START_MS,
                },
                {
                    "user_id": "007",
                    "video_id": what,
                    "rating": 4.5,
                    "watch_fraction": 0.5,
                    "timestamp": START_MS,
                },
                {"user_id": "007", "video_id": "unvouched", "from_browser": True, "timestamp": START_MS},
            ]
        )
        system.ok("DELETE", "videos", video_id=VIDEOS[1]["video_id"])
        yield system


@pytest.fixture(scope="module")
def on_kafka(tmp_path_factory, kafka_servers):
    folder = tmp_path_factory.mktemp("moved")
    with System(folder, kafka=kafka_servers, namespace=folder.name) as system:
        yield system


def state(system):
    """What does not depend on the order in which viewers' events met."""
    status = system.settle()
    viewers = ["007", *(user["user_id"] for user in USERS)]
    return {
        "views": status["views"],
        "neighbors": [system.get("neighbors", video_id=video["video_id"], count=50) for video in VIDEOS],
        "continue": [system.get("continue", user_id=viewer)["items"] for viewer in viewers],
        "unseen": [set(system.ids("home", user_id=viewer, count=100)) for viewer in viewers],
        "videos": [system.get("videos", video_id=video["video_id"]) for video in VIDEOS[2:]],
    }


def test_export_and_import_move_the_state_from_embedded_to_kafka(system, on_kafka, tmp_path):
    system.cli("export", tmp_path)
    for kind, name in FILES.items():
        on_kafka.cli("import", kind, tmp_path / name)
    assert state(on_kafka) == state(system)
    old, new = (
        sorted(
            one.call("GET", "export", kind="users").text.splitlines(),
            key=lambda line: json.loads(line)["user_id"],
        )
        for one in (system, on_kafka)
    )
    assert list(map(json.loads, new)) == list(map(json.loads, old))


def test_a_copy_of_the_data_folder_restores_the_system_without_redis_snapshot(system, tmp_path):
    before = state(system)
    system.stop()
    shutil.copytree(system.data, tmp_path / "backup", ignore=shutil.ignore_patterns("redis.*"))
    shutil.rmtree(system.data)
    shutil.copytree(tmp_path / "backup", system.data)
    system.start()
    assert state(system) == before


def test_an_offline_export_equals_a_live_one(system, tmp_path):
    system.cli("export", tmp_path / "live")
    system.cli("export", "--offline", tmp_path / "offline")
    for name in FILES.values():
        assert (tmp_path / "offline" / name).read_bytes() == (tmp_path / "live" / name).read_bytes()


def test_models_are_listed_and_rolled_back_and_a_damaged_one_is_never_served(system):
    models = ShelvedModels(Folder(system.data / "models"))
    with frozen(system.child("trainer").pid):  # it would tidy a half-saved model away
        cards = [save_model(models, version) for version in ("first", "second", "third")]
    models.publish("second")
    wait_for(lambda: system.get("status")["model"] == "second")
    assert all(word in system.cli("models") for word in ("first", "second", "made by a test"))

    models.shelf.write(cards[2].arrays_name, b"damaged")
    assert "damaged" in system.run("models", "rollback", "third").stderr
    models.publish("third")
    wait_for(lambda: metric(system, 'watchnext_problem{part="model"}'))
    shown = system.run("status")
    assert (shown.returncode, "Model third is damaged" in shown.stdout) == (1, True)
    assert system.get("status")["model"] == "second"
    assert system.ids("playlist")

    system.cli("models", "rollback")
    system.cli("models", "rollback")
    assert system.get("status")["model"] == "first"
    wait_for(lambda: system.get("status")["healthy"])


def test_a_fit_that_overruns_is_stopped_and_turns_the_status_red(system):
    assert "WATCHNEXT_TRAIN_LIMIT" in system.run("train").stderr
    assert "WATCHNEXT_TRAIN_LIMIT" in system.get("status")["problems"]["training"]
    assert system.ready()


def test_a_full_disk_gives_a_503_and_sending_again_works(system):
    sent = watches(0, 200, prefix="disk ")
    with disk_full(system.child("web").pid):
        assert system.call("POST", "events", sent).status_code == 503
        assert system.ids("playlist")
    system.send(sent)
    Recount(sent).check(system)


@pytest.mark.parametrize("mode", ["system", "on_kafka"])
def test_ml_latest_small_imports(request, real_data, mode):
    system = request.getfixturevalue(mode)
    before = system.settle()["views"]
    system.cli("import", "videos", real_data / "ml-latest-small/movies.csv")
    system.cli("import", "events", real_data / "ml-latest-small/ratings.csv")
    assert system.get("status")["views"] == before + 100_004
    assert len(system.ids("playlist", user_id=196)) == 10


def test_retention_leaves_no_key_of_one_time_or_erased_viewers(tmp_path):
    with (
        RedisServer(tmp_path) as server,
        System(tmp_path, redis=server.url, retention=5, archive_every=0.2) as system,
    ):
        store = RedisStore(server.url, "watchnext", 30)
        store.connect()
        regular = [{"user_id": "regular", "video_id": video} for video in ("v0", "v1")]

        def only_the_regular_is_left():
            system.send(regular)
            return system.settle()["views"] == 2 and len(store.call("KEYS", "*:[up]:*")) == 1

        system.send(regular)
        for wave in range(3):
            system.send(watches(wave, 2000, viewers=1000, prefix=str(wave), start_ms=now_ms()))
            system.ok("DELETE", "users", user_id=f"{wave}u0")
        assert system.settle()["views"] > 2
        wait_for(only_the_regular_is_left)
        sizes = [store.call("STRLEN", key) for key in store.call("KEYS", "*:r:*")]
        assert sum(size > POSITION_BYTES for size in sizes) == 2, "only the regular's videos keep co-views"
        Recount(regular).check(system)
        system.cli("rebuild")
        wait_for(only_the_regular_is_left)
        store.close()
