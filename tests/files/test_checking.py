"""Bad rows, bad files and bad options."""

import gzip

import pytest

from watchnext.errors import BadInput
from watchnext.files import ReadOptions, read_files, tables

MIXED = """A title

user_id,video_id,type,watch_seconds,query
u,,search,,"two
lines"
,v,watch,,

u,v,watch,-1,
u,v
u,v,rate,,
u,v,watch,soon,
u,"v"x,watch,,
u,v,watch,,,surplus
u,last,watch,,
"""
PLACES = [
    "line 6, user_id",
    "line 8, watch_seconds",
    "line 9",
    "line 10, rating",
    "line 11, watch_seconds",
    "line 12",
    "line 13",
]


@pytest.mark.parametrize("chunk_rows", [1, 3, 100])
def test_bad_rows_are_named_by_line_and_skipped_only_when_asked(write, monkeypatch, chunk_rows):
    monkeypatch.setattr(tables, "CHUNK_ROWS", chunk_rows)
    path = write(MIXED)
    with pytest.raises(BadInput, match="--skip-bad-rows") as refusal:
        read_files("events", [path])
    with read_files("events", [path], ReadOptions(skip_bad_rows=True)) as files:
        [report] = files.files
        assert (files.total, report.bad_rows) == (2, 7)
    assert [problem.split(":")[0] for problem in report.problems] == PLACES
    assert all(problem in str(refusal.value) for problem in report.problems)


def test_bad_json_lines(read):
    good = '{"user_id": "u", "video_id": 7}\n'
    content = good + '\n{"user_id": \n[1]\n{"user_id": true, "video_id": 7}\n' + good
    with pytest.raises(BadInput, match=r"(?s)3 bad rows.*line 3:.*line 4:.*line 5, user_id"):
        read("events", content)
    assert len(read("events", content, skip_bad_rows=True)) == 2


@pytest.mark.parametrize("totals", ["Total,,925", "Grand total:,2,0:15:25", "SUM,,"])
def test_a_totals_row_is_not_a_video(read, totals):
    clean = "video_id,title,duration_seconds\ntotal,Total Recall,620\n7,,305\n"
    with pytest.raises(BadInput, match=r"(?s)1 bad row.*line 4, video_id: .* a totals row"):
        read("videos", clean + totals)
    assert read("videos", clean + totals, skip_bad_rows=True) == read("videos", clean)


def test_a_long_list_of_problems_is_cut_short(read):
    with pytest.raises(BadInput, match="more than 20 bad rows") as refusal:
        read("videos", "video_id,min_age\n" + "v,200\n" * 500)
    assert str(refusal.value).count("min_age") == 20


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no column for user_id or video_id"),
        ("user_id,video_id,Video ID\nu,v,w\n", "more than one column"),
        ('user_id,video_id\nu,"v\nu,w\n', "line 2: a quoted cell"),
        ("user_id,video_id\nu,\n", "No row of it can be read"),
        (gzip.compress(b"user_id,video_id\nu,v\n", mtime=0)[:-9], "cut short"),
        (b"PAR1 and no more", "as Parquet"),
        (b"PK\x03\x04", "save it as CSV"),
        ('[{"user_id": ', "one array of objects"),
    ],
)
def test_bad_files_stop_even_a_lenient_import(read, content, cause):
    with pytest.raises(BadInput, match=rf"(?s)file\.csv.*{cause}"):
        read("events", content, skip_bad_rows=True)


def test_a_missing_file_and_a_folder(read, tmp_path):
    with pytest.raises(BadInput, match=r"gone\.csv: No such file"):
        read("events", tmp_path / "gone.csv")
    with pytest.raises(BadInput, match="folder"):
        read("events", tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"title": "x"}}, "field of events"),
        ({"columns": {"rating": "x"}}, "no column 'x'"),
        ({"units": {"watch_seconds": "days"}}, "s, ms, min, h"),
        ({"units": {"watch_seconds": "ms"}}, "--column watch_seconds="),
        ({"types": {"x": "y"}}, "--type"),
        ({"encoding": "base64"}, "--encoding"),
        ({"date_format": "DD/MM"}, "--date-format"),
        ({"date_format": "%Y-%m-%d %H:%m"}, "--date-format"),
        ({"decimal": "x"}, "--decimal"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(BadInput, match=message):
        read("events", "user_id,video_id\nu,v\n", **options)
