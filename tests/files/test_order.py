import os
import random
import time

import pytest

from watchnext.files import read_files, spool, tables


@pytest.mark.parametrize("run_bytes", [1, 3000, 1 << 30])
def test_events_of_all_files_are_sorted_stably(read, write, monkeypatch, run_bytes):
    monkeypatch.setattr(spool, "RUN_BYTES", run_bytes)
    monkeypatch.setattr(tables, "CHUNK_ROWS", 17)
    rng = random.Random(1)
    events = [(str(row), rng.choice([999_999_999, 1_000_000_000]) + rng.randrange(5)) for row in range(400)]
    paths = [
        write("video_id,timestamp,user_id\n" + "".join(f"{video},{at},u\n" for video, at in part), name)
        for name, part in [("b.csv", events[:150]), ("a.csv", events[150:])]
    ]
    expected = [video for video, _ in sorted(events, key=lambda event: event[1])]
    assert [row["video_id"] for row in read("events", paths)] == expected


def test_rows_without_times_keep_their_order_and_get_the_same_times_again(read, write):
    paths = [
        write("user_id,video_id\nu,c\nu,a\n", "1.csv"),
        write("user_id,video_id,time\nu,b,\nu,z,9\n", "2.csv"),
    ]
    for path in paths:
        os.utime(path, (1_700_000_000, 1_700_000_000))
    assert [(row["video_id"], row["timestamp"]) for row in read("events", paths)] == [
        ("z", "1970-01-01T00:00:09Z"),
        ("c", 1_699_999_999_998),
        ("a", 1_699_999_999_999),
        ("b", 1_700_000_000_000),
    ]


@pytest.mark.parametrize("saved", [0, 4_000_000_000])
def test_given_times_are_milliseconds_in_the_past_whatever_the_file_says(read, write, saved):
    path = write("user_id,video_id\nu,a\nu,b\n")
    os.utime(path, (saved, saved))
    first, second = (row["timestamp"] for row in read("events", path))
    assert 1e11 <= first < second <= time.time() * 1000


def test_batches_stay_under_the_limits(write):
    with read_files("events", [write("user_id,video_id\n" + "u,v\n" * 10_001)]) as files:
        assert [batch.rows for batch in files.batches()] == [5000, 5000, 1]
    with read_files("videos", [write("video_id,description\n" + f"v,{'x' * 60_000}\n" * 150)]) as files:
        batches = list(files.batches())
    assert sum(batch.rows for batch in batches) == 150
    assert max(len(batch.body) for batch in batches) < 8 << 20
