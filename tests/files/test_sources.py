"""Other tools' files, and our own export. Every sample is made up."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest

from watchnext.errors import BadInput
from watchnext.files import read_files

TIME = 1_700_000_000_000
EVENT = {"user_id": "01", "video_id": "02", "timestamp": TIME}
RATED = {**EVENT, "type": "rate", "rating": 4}
FILM = {"video_id": "02", "title": "Été: one (1990)", "categories": ["Action", "Western"]}
VIEWER = {"user_id": "01", "age": 25, "groups": {"gender": "F", "occupation": "7"}}


def ndjson(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


SAMPLES = {
    "u.data": ("events", "01\t02\t4\t1700000000\n", [RATED]),
    "ratings.dat": ("events", "01::02::4::1700000000\n", [RATED]),
    "ratings.csv": ("events", "userId,movieId,rating,timestamp\n01,02,4.0,1700000000\n", [RATED]),
    "u.item": ("videos", f"02|Été: one (1990)|01-Jan-2990||x|0|1{'|0' * 16}|1\n".encode("latin-1"), [FILM]),
    "movies.dat": (
        "videos",
        '02::Été: one (1990)::Action|Western\n3::"B::\n',
        [FILM, {"video_id": "3", "title": '"B'}],
    ),
    "movies.csv": (
        "videos",
        "movieId,title,genres\n02,Été: one (1990),Action|Western\n3,NULL,(no genres listed)\n",
        [FILM, {"video_id": "3", "title": "NULL"}],
    ),
    "u.user": ("users", "01|25|F|7|00000\n", [VIEWER]),
    "users.dat": ("users", "01::F::25::7::00000\n", [VIEWER]),
    "personalize events": (
        "events",
        "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE,EVENT_VALUE\n"
        "01,02,1700000000,Watch,3\n01,02,1700000000,Click,\n",
        [{**EVENT, "type": "watch"}] * 2,
    ),
    "personalize items": (
        "videos",
        "ITEM_ID,GENRES,CREATION_TIMESTAMP,DURATION\n02,A|B,1700000000,90\n",
        [{"video_id": "02", "categories": ["A", "B"], "published_at": TIME, "duration_seconds": 90}],
    ),
    "gorse feedback": (
        "events",
        ndjson(
            {
                "FeedbackType": "star",
                "UserId": "01",
                "ItemId": "02",
                "Value": 1,
                "Timestamp": "2023-11-14T22:13:20Z",
            }
        ),
        [{**EVENT, "type": "like"}],
    ),
    "gorse items": (
        "videos",
        ndjson(
            {
                "ItemId": "02",
                "IsHidden": True,
                "Categories": None,
                "Timestamp": "0001-01-01T00:00:00Z",
                "Labels": {"topics": ["a"], "embedding": [0.5]},
                "Comment": "c",
            }
        ),
        [{"video_id": "02", "hidden": True, "categories": None, "tags": ["a"], "description": "c"}],
    ),
    "movies_metadata": (
        "videos",
        "genres,id,imdb_id,overview,release_date,runtime,video\n"
        "\"[{'id': 1, 'name': 'Drama'}]\",02,tt1,,2990-01-01,1.5,False\n",
        [{"video_id": "02", "categories": ["Drama"], "duration_seconds": 90}],
    ),
    "youtube": (
        "videos",
        'video_id,channel_title,tags\nx,c,[none]\nx,c,"[4K]|b, c"\n',
        [{"video_id": "x", "channel": "c"}, {"video_id": "x", "channel": "c", "tags": ["[4K]", "b, c"]}],
    ),
    "kuairand events": (
        "events",
        "user_id,video_id,date,time_ms,is_like,is_hate,play_time_ms\n01,02,20231114,1700000000000,1,0,1500\n",
        [{**EVENT, "watch_seconds": 1.5}, {**EVENT, "type": "like"}],
    ),
    "kuairand videos": (
        "videos",
        'video_id,author_id,upload_dt,video_duration,tag\n02,9,,1500.0,"3,4"\n',
        [{"video_id": "02", "channel": "9", "duration_seconds": 1.5, "tags": ["3", "4"]}],
    ),
    "mars": (
        "events",
        "user_id,item_id,watch_percentage,created_at,rating\n01,02,10,2023-11-14 22:13:20,4\n",
        [{**EVENT, "watch_fraction": 0.1, "rating": 4}],
    ),
    "users": (
        "users",
        "user_id,groups,Job Title,email,follows\n"
        "01,country:NA|device:tv,cook,a@example.com,007|8\n2,,N/A,,\n",
        [
            {
                "user_id": "01",
                "groups": {"country": "NA", "device": "tv", "job_title": "cook"},
                "follows": ["007", "8"],
            },
            {"user_id": "2"},
        ],
    ),
    "json array": ("events", json.dumps([EVENT, EVENT], indent=2), [EVENT, EVENT]),
    "json object": ("videos", json.dumps(FILM, indent=2), [FILM]),
}


@pytest.mark.parametrize("source", SAMPLES)
def test_source(read, source):
    kind, content, rows = SAMPLES[source]
    assert read(kind, content) == rows


@pytest.mark.parametrize(
    ("source", "kind"), [("u.data", "videos"), ("u.item", "events"), ("ratings.csv", "users")]
)
def test_a_file_of_another_kind_is_refused(read, source, kind):
    with pytest.raises(BadInput, match=f"holds? {SAMPLES[source][0]}"):
        read(kind, SAMPLES[source][1])


@pytest.mark.parametrize(
    ("kind", "content", "note"),
    [
        ("events", SAMPLES["personalize events"][1], "--column FIELD=EVENT_VALUE"),
        ("videos", "id,duration\na,90\n", "--unit duration_seconds="),
        ("events", "user_id,video_id,timestmp\nu,v,5\n", "Columns not used: timestmp"),
        ("events", "user_id,video_id,timestamp\nu,v,2990-01-01\n", "in the future"),
    ],
)
def test_what_is_not_used_is_said(write, kind, content, note):
    with read_files(kind, [write(content)]) as files:
        assert note in " ".join(files.files[0].notes())


def test_options_cover_any_other_file(read):
    content = "who,what,video_id,did,at\n01,02,x,Share,1700000000\n01,,x,login,1\n"
    with pytest.raises(BadInput, match=r"'who', 'what'.*--column user_id=NAME"):
        read("events", content)
    columns = {"user_id": "Who", "video_id": "what", "type": "did", "timestamp": "at"}
    with pytest.raises(BadInput, match="--type 'Share=TYPE'"):
        read("events", content, columns=columns)
    rows = read("events", content, columns=columns, types={"share": "like", "login": "skip"})
    assert rows == [{**EVENT, "type": "like"}]


def test_exported_events_read_back_exactly(read, tmp_path):
    events = [
        {
            **EVENT,
            "timestamp": TIME + 1,
            "type": "watch",
            "watch_fraction": 50.5,
            "rating": 0.1 + 0.2,
            "from_browser": True,
        },
        {
            "user_id": " NULL",
            "timestamp": TIME + 999,
            "type": "search",
            "query": " N/A\n",
            "from_browser": False,
        },
    ]
    path = tmp_path / "events [1].parquet"
    frame = pl.DataFrame(events).with_columns(
        pl.col("timestamp").cast(pl.Datetime("ms", "UTC")), playlist_id=None
    )
    frame.write_parquet(path)
    assert read("events", path) == events
    frame.clear().write_parquet(path)
    assert read("events", path) == []


def test_exported_videos_and_users_read_back_exactly(read, write):
    videos = [
        {"video_id": "a", "title": "", "tags": [" a|b", "[none]", ""], "channel": None},
        {"video_id": "b", "audiences": []},
    ]
    users = [{"user_id": "a", "groups": {"A b": "N/A:|"}, "follows": ["007"]}, {"user_id": "b", "groups": {}}]
    assert read("videos", ndjson(*videos)) == videos
    assert read("users", ndjson(*users)) == users
    assert read("users", write("", "users.ndjson")) == []


def test_parquet_types(read, tmp_path):
    path = tmp_path / "file"
    pl.DataFrame(
        {"user_id": [1.0, 2.0], "groups": [{"a": "x", "b": None}, None], "interests": [["i"], None]}
    ).write_parquet(path)
    assert read("users", path) == [{"user_id": 1, "groups": {"a": "x"}, "interests": ["i"]}, {"user_id": 2}]
    times = [datetime.now(UTC)] * 2
    pl.DataFrame(
        {"user": [1, 2], "item": [1, 2], "time": times, "rating": [1.0, float("nan")]}
    ).write_parquet(path)
    with pytest.raises(BadInput, match="row 2, rating: nan"):
        read("events", path)
