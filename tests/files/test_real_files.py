import csv

import pytest

RATED = {"user_id", "video_id", "timestamp", "type", "rating"}
PLAYED = {"user_id", "video_id", "timestamp", "watch_fraction"}
FILM = {"video_id", "title", "categories"}


@pytest.mark.parametrize(
    ("name", "kind", "count", "fields"),
    [
        ("ml-100k/u.data", "events", 100_000, RATED),
        ("ml-100k/u1.test", "events", 20_000, RATED),
        ("ml-100k/u.item", "videos", 1682, FILM),
        ("ml-100k/u.user", "users", 943, {"user_id", "age", "groups"}),
        ("ml-latest-small/ratings.csv", "events", 100_004, RATED),
        ("ml-latest-small/movies.csv", "videos", 9125, FILM),
        ("mars/explicit_ratings_fr.csv", "events", 85_339, PLAYED | {"rating"}),
        ("mars/implicit_ratings_en.csv", "events", 21_908, {"user_id", "video_id", "timestamp"}),
        ("mars/items_en.csv", "videos", 1167, FILM | {"description", "tags", "language", "duration_seconds"}),
        ("mars/users_en.csv", "users", 9902, {"user_id", "groups"}),
        ("kuairand-pure/val.parquet", "events", 94_784 + 1625 + 65, PLAYED | {"watch_seconds", "type"}),
        (
            "kuairand-pure/video_features_basic_pure.csv",
            "videos",
            7583,
            {"video_id", "channel", "tags", "duration_seconds", "published_at"},
        ),
        ("catalogues/USvideos.csv", "videos", 7992, FILM | {"channel", "tags", "thumbnail_url"}),
        (
            "catalogues/movies_metadata.csv",
            "videos",
            500,
            FILM | {"description", "language", "duration_seconds"},
        ),
    ],
)
def test_real_file(read, real_data, name, kind, count, fields):
    rows = read(kind, real_data / name)
    assert len(rows) == count
    assert set().union(*rows) == fields
    assert len({row["user_id" if kind == "users" else "video_id"] for row in rows}) >= 500


def test_movielens_genres_match_a_separate_conversion(read, real_data):
    ours = read("videos", real_data / "ml-100k/u.item")
    theirs = read("videos", real_data / "replay/ml-100k.videos.csv")
    for video in theirs:
        if video.get("categories") == ["unknown"]:
            del video["categories"]
    assert ours == theirs


def test_a_log_in_time_order_keeps_its_row_order(read, real_data):
    path = real_data / "replay/ml-100k.events.csv"
    with path.open() as file:
        expected = [{**row, "timestamp": int(row["timestamp"]) * 1000} for row in csv.DictReader(file)]
    assert read("events", path) == expected
