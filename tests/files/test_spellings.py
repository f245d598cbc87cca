"""Files as people save them give the same rows as a clean one, or a message with the fix."""

import gzip

import pytest

from watchnext.errors import BadInput
from watchnext.events import parse_events
from watchnext.fields import LAST_MS
from watchnext.files import read_files

CLEAN = "user_id,video_id,timestamp,watch_seconds\n007,é,1709287200,12.5\nNA,1e5,1710511200,1300\n"
ROWS = [
    {"user_id": "007", "video_id": "é", "timestamp": 1709287200000, "watch_seconds": 12.5},
    {"user_id": "NA", "video_id": "1e5", "timestamp": 1710511200000, "watch_seconds": 1300},
]
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", ", "),
    "decimal comma": SEMICOLONS.replace("12.5", "12,5"),
    "thousands points": SEMICOLONS.replace("12.5", "12,5").replace("1300", "1.300"),
    "thousands commas": CLEAN.replace("1300", '"1,300"'),
    "thousands spaces": CLEAN.replace("1300", "1\u00a0300"),
    "clock": CLEAN.replace("1300", "0:21:40"),
    "header words": CLEAN.replace("user_id,video_id", "User ID,VideoId "),
    "title rows": "Video\nExported, by us\n\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("\nNA", "\nuser_id,video_id,timestamp,watch_seconds\nNA"),
}


def dated(*cells):
    return "user_id,video_id,timestamp\n" + "".join(f'u,v,"{cell}"\n' for cell in cells)


@pytest.mark.parametrize("way", SAVED)
def test_ways_to_save(read, way):
    assert read("events", SAVED[way]) == ROWS


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-03-01T10:00:00Z", "2024-03-15T19:30:00+05:30"),
        ("2024-03-01 10:00:00 UTC", "2024/03/15 14:00"),
        ("01/03/2024 10:00", "15/03/2024 14:00"),
        ("3/1/24 10:00 AM", "3/15/24 2:00 PM"),
        ("1.3.2024 10:00:00", "15.03.2024 14:00:00"),
        ("1 March 2024 10:00", "Fri, 15 Mar 2024 14:00:00 GMT"),
        ("Fri Mar 01 2024 11:00:00 GMT+0100 (Central European Standard Time)", "1710511200000"),
        ("1709287200.0", "1.7105112E+09"),
    ],
)
def test_dates(read, cells):
    assert [row["timestamp"] for row in read("events", dated(*cells))] == [1709287200000, 1710511200000]


@pytest.mark.parametrize(
    ("cell", "advice", "options"),
    [
        ("01/03/2024", "--date-format dmy", {"date_format": "dmy"}),
        ("03/01/2024", "--date-format mdy", {"date_format": "mdy"}),
        ("24-03-01", "--date-format", {"date_format": "%y-%m-%d"}),
        ("20240301", "--date-format %Y%m%d", {"date_format": "%Y%m%d"}),
        ("45352", "--unit timestamp=excel", {"units": {"timestamp": "excel"}}),
        ("1709251200000000", "--unit timestamp=us", {"units": {"timestamp": "us"}}),
    ],
)
def test_a_doubtful_time_is_settled_by_the_option_that_its_message_names(read, cell, advice, options):
    with pytest.raises(BadInput, match=advice):
        read("events", dated(cell))
    assert read("events", dated(cell), **options)[0]["timestamp"] == 1709251200000


def test_an_ambiguous_date_is_never_skipped(read):
    with pytest.raises(BadInput, match=r"line 3, timestamp: '01/03/2024'.*--date-format"):
        read("events", dated("2024-03-01", "01/03/2024"), skip_bad_rows=True)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("15/03/2024", "03/15/2024"), "line 3.*order dmy"),
        (("10:00",), "not a date"),
        (("2024-03-01 10:00 IST",), "several time zones"),
        (("1950-01-01",), "older than 1970"),
    ],
)
def test_bad_times(read, cells, cause):
    with pytest.raises(BadInput, match=cause):
        read("events", dated(*cells))


def test_early_times_are_not_misread_by_the_server(write):
    with read_files("events", [write(dated("5", "1970-01-02T00:00:00.250Z"))]) as files:
        events = parse_events(next(files.batches()).body, LAST_MS)
    assert [event.time_ms for event in events] == [5000, 86_400_250]


def test_a_number_with_two_readings_needs_the_decimal_mark(read):
    content = "user_id;video_id;watch_seconds\nu;v;1,234\n"
    with pytest.raises(BadInput, match=r"line 2.*--decimal"):
        read("events", content)
    assert read("events", content, decimal="comma")[0]["watch_seconds"] == 1.234
    assert read("events", content, decimal="point")[0]["watch_seconds"] == 1234


@pytest.mark.parametrize(
    ("column", "field", "unit", "value"),
    [("watch_time", "watch_seconds", "min", 600), ("watch_fraction", "watch_fraction", "percent", 0.1)],
)
def test_an_amount_with_a_doubtful_unit_needs_one(read, column, field, unit, value):
    content = f"user_id,video_id,{column}\nu,v,10\n"
    with pytest.raises(BadInput, match=f"--unit {field}="):
        read("events", content)
    assert read("events", content, units={field: unit})[0][field] == value
    assert field not in read("events", content, ignore=[column])[0]


def test_a_cell_may_carry_its_own_unit(read):
    assert read("events", "user,video,progress\nu,v,85%\n")[0]["watch_fraction"] == 0.85
    videos = read("videos", "id,duration\na,PT4M13S\nb,1:00:01\n")
    assert [video["duration_seconds"] for video in videos] == [253, 3601]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_not_guessed(read, encoding):
    with pytest.raises(BadInput, match=r"not utf-8.*--encoding"):
        read("events", CLEAN.encode(encoding))
    assert read("events", CLEAN.encode(encoding), encoding=encoding) == ROWS


def test_ids_are_kept_exactly(read):
    ids = ["007", "7", "7.0", "NA", "null", "NULL", "N/A", "1e5", " x ", "a/b", "Видео", "a\u2028b"]
    rows = read("events", "user_id,video_id\n" + "".join(f"{each},{each}\n" for each in ids))
    assert [(row["user_id"], row["video_id"]) for row in rows] == [(each, each) for each in ids]
