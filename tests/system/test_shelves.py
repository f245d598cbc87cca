"""A folder and a bucket, and two trainers on either."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.stored_models import save_model
from watchnext.errors import Unavailable, WatchnextError
from watchnext.models.shelved import ShelvedModels
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext_trainer import leading
from watchnext_trainer.leading import Deposed, LeadersShelf, open_lead


@pytest.fixture(params=["folder", "bucket"])
def settings(request, tmp_path, namespace):
    storage = request.getfixturevalue("s3").settings if request.param == "bucket" else {}
    return Settings(data=tmp_path, namespace=namespace, **storage)


def test_files_are_written_listed_and_deleted_within_one_shelf(settings):
    shelf, other = open_shelf(settings, "models"), open_shelf(settings, "models-too")
    assert shelf.names() == []
    other.write("b", b"other")
    for name, content in (("b", b"old"), ("a", bytes(6_000_000)), ("b", b"new")):
        shelf.write(name, content)
    assert (shelf.names(), shelf.read("b"), shelf.read("a")) == (["a", "b"], b"new", bytes(6_000_000))
    shelf.delete("b")
    shelf.delete("b")
    with pytest.raises(FileNotFoundError):
        shelf.read("b")
    assert other.read("b") == b"other"


def test_of_racing_swaps_one_wins(settings):
    shelf, held = open_shelf(settings, "archive"), None
    assert not shelf.swap("file", b"never there", b"x")
    for turn in range(3):
        offers = [b"%d %d" % (turn, racer) for racer in range(6)]
        with ThreadPoolExecutor(6) as pool:
            won = list(pool.map(shelf.swap, ["file"] * 6, [held] * 6, offers))
        assert sum(won) == 1
        held = offers[won.index(True)]
        assert shelf.read("file") == held


def test_one_trainer_leads_until_it_gives_up(settings):
    first, second = open_lead(settings), open_lead(settings)
    assert first.take()
    assert not second.take()
    first.confirm()
    first.give_up()
    assert second.take()
    assert not first.take()


def test_a_trainer_that_wakes_after_its_lease_lapsed_changes_no_model(s3, namespace, monkeypatch):
    settings = Settings(namespace=namespace, **s3.settings)
    sleeper, successor = open_lead(settings), open_lead(settings)
    old, new = (
        ShelvedModels(LeadersShelf(open_shelf(settings, "models"), one)) for one in (sleeper, successor)
    )
    assert sleeper.take()
    save_model(old, "1")
    monkeypatch.setattr(leading, "LEASE_SECONDS", 0)
    assert successor.take()
    save_model(new, "2")
    new.publish("2")
    for change in (lambda: old.publish("1"), lambda: old.delete("2"), lambda: save_model(old, "3")):
        with pytest.raises(Deposed):
            change()
    assert (new.intact_current().version, new.versions()) == ("2", ["1", "2"])


def test_wrong_or_missing_keys_are_explained_without_showing_them(s3):
    with pytest.raises(Unavailable, match="403") as refusal:
        open_shelf(Settings(**s3.settings | {"s3_secret": "not-the-secret"}), "models").read("current")
    assert not any(secret in str(refusal.value) for secret in ("not-the-secret", s3.settings["s3_key_id"]))
    with pytest.raises(WatchnextError, match="WATCHNEXT_S3_SECRET"):
        open_shelf(Settings(**s3.settings | {"s3_secret": None}), "models")
