"""What other tools call things: column names, units, event types, and the shapes of files with no header."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from watchnext.files.options import Kind

UNKNOWN_UNIT = "?"


def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation, so that `User ID` is `user_id`."""
    return re.sub(r"[\W_]+", "", name.casefold().replace("%", "percent"))


_USER = "userid viewerid user viewer uid customerid memberid accountid profileid visitorid"
_VIDEO = "videoid itemid movieid contentid mediaid assetid video item movie"

# Field -> its columns, the likeliest first. `:unit` follows a name whose unit is not the field's own.
NAMES: Mapping[Kind, Mapping[str, str]] = {
    "events": {
        "user_id": _USER,
        "video_id": _VIDEO,
        "type": "eventtype feedbacktype event action",
        "timestamp": "timestampms:ms timems:ms eventtime eventtimestamp watchedat viewedat playedat "
        "createdat datetime ts time date",
        "watch_seconds": "watchedseconds secondswatched watchtimeseconds playtimems:ms watchtimems:ms "
        "watchms:ms watchminutes:min minuteswatched:min watchtimeminutes:min "
        "watchtime:? playtime:? watchduration:? timewatched:?",
        "watch_fraction": "watchratio:fraction watchpercentage:percent watchpercent:percent "
        "percentwatched:percent watchedpercent:percent progress:? completion:?",
        "position_seconds": "positionms:ms",
        "rating": "stars",
        "query": "searchquery",
    },
    "videos": {
        "video_id": f"itemid movieid id {_VIDEO}",
        "title": "videotitle movietitle name",
        "description": "overview summary synopsis",
        "channel": "channeltitle channelname channelid authorid author creator uploader",
        "categories": "genres category genre categoryid",
        "tags": "tag keywords labels",
        "language": "originallanguage lang",
        "duration_seconds": "lengthseconds durationms:ms durationminutes:min runtimeminutes:min "
        "duration:? runtime:? length:? videoduration:?",
        "season": "seasonnumber",
        "episode": "episodenumber",
        "url": "videourl link",
        "thumbnail_url": "thumbnaillink thumbnail",
        "hidden": "ishidden",
        "published_at": "publishtime publishdate published uploadedat uploaddate uploaddt "
        "creationtimestamp createdat",
        "available_until": "expiresat",
    },
    "users": {"user_id": f"viewerid id {_USER}", "interests": "labels"},
}

# Any other column of a users file is a group. These describe one person, so they would make no group.
NOT_GROUPS = re.compile(
    r"(first|last|full|user|display|nick)?name|e?mail(address)?|phone(number)?|password.*|address|ip(address)?"
    r"|zip(code)?|post(al)?code|birth(day|date)|dateofbirth|comment|(created|updated)at|timestamp|twitterid"
)

# What spreadsheets and analytics exports write where a totals row would have its id.
TOTALS = {"total", "totals", "subtotal", "grandtotal", "sum"}

TYPE_WORDS = {
    "watch": "view viewed watched play played read click",
    "like": "liked star favorite favourite thumbsup upvote",
    "dislike": "disliked thumbsdown downvote",
    "clear": "unlike",
    "rate": "rated rating",
    "impression": "shown",
    "search": "searched",
}


@dataclass(frozen=True)
class Source:
    """A tool's export, known by having all of `columns`. Its `names` replace the usual ones."""

    title: str
    kind: Kind
    columns: str
    names: Mapping[str, str] = field(default_factory=dict)
    reactions: Mapping[str, str] = field(default_factory=dict)  # a yes/no column -> one more event's type
    unitless: str | None = None  # a column that means what each site wants it to


SOURCES = [
    Source("Amazon Personalize", "events", "userid itemid eventvalue", unitless="eventvalue"),
    Source("Amazon Personalize", "videos", "itemid creationtimestamp", {"duration_seconds": "duration:s"}),
    Source("Gorse", "events", "feedbacktype userid itemid", unitless="value"),
    Source("Gorse", "videos", "itemid ishidden", {"published_at": "timestamp", "description": "comment"}),
    Source("The Movies Dataset", "videos", "id imdbid overview runtime", {"duration_seconds": "runtime:min"}),
    Source(
        "KuaiRand", "events", "playtimems islike ishate", reactions={"islike": "like", "ishate": "dislike"}
    ),
    Source(
        "KuaiRand",
        "videos",
        "videoid authorid uploaddt videoduration",
        {"duration_seconds": "videoduration:ms", "tags": "tag:commas"},
    ),
    Source(
        "MARS",
        "videos",
        "itemid nbviews software theme",
        # Its `created_at` is a bare year.
        {"duration_seconds": "duration:s", "categories": "theme", "tags": "software", "published_at": ""},
    ),
]


@dataclass(frozen=True)
class Layout:
    """A file with no header and no quoting, known by the shape of its first line."""

    title: str
    kind: Kind
    shape: str
    separator: str
    columns: str
    encoding: str | None = None
    genre_flags: str = ""  # the genres of the 0/1 cells that follow `columns`


_RATINGS = "user item rating timestamp"
LAYOUTS = [
    Layout("MovieLens u.data", "events", r"[^\t]+\t[^\t]+\t[\d.]{1,4}\t\d+", "\t", _RATINGS),
    Layout("MovieLens ratings.dat", "events", r"[^:,]+::[^:]+::[\d.]+::\d+", "::", _RATINGS),
    Layout(
        "MovieLens u.user", "users", r"\w+\|\d+\|[MF]\|[^|]*\|[^|]*", "|", "user age gender occupation zip"
    ),
    Layout(
        "MovieLens users.dat", "users", r"\w+::[MF]::\d+::\w+::[^:]*", "::", "user gender age occupation zip"
    ),
    Layout("MovieTweetings users.dat", "users", r"\d+::\d+", "::", "user twitter_id"),
    Layout("MovieLens movies.dat", "videos", r"\w+::.+::[^:]*", "::", "movie title genres"),
    Layout(
        "MovieLens u.item",
        "videos",
        r"\w+(\|[^|]*){4}(\|[01]){19}",
        "|",
        "movie title release_date video_release_date imdb_url unknown_genre",
        encoding="latin-1",
        genre_flags="Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir "
        "Horror Musical Mystery Romance Sci-Fi Thriller War Western",
    ),
]
