"""The names of everything in the store. Redis adds the namespace and the state's generation."""


def end_of(stream: bytes) -> bytes:
    """The position of a stream's latest entry."""
    return stream + b"-end"


FEED = b"feed"  # a stream of changes that every process mirrors
FEED_END = end_of(FEED)
SNAPSHOT = b"snapshot"  # a mirror as of some position in the feed
SNAPSHOT_POSITION = b"snapshot-position"
TOPS_STAMP = b"tops"  # changes with every refresh
READY = b"ready"  # the epoch in which the state caught up with the log
LOG_IDENTITY = b"log"


def journal(shard: int) -> bytes:
    """A stream of the changes to this shard's rows. It is empty once all are folded in."""
    return b"journal:%d" % shard


def offset(partition: int) -> bytes:
    return b"offset:%d" % partition


def refresh_turn(shard: int) -> bytes:
    """Changes whenever a row of this shard is rewritten, which makes other readings of it stale."""
    return b"refresh:%d" % shard


def row(video: int) -> bytes:
    return b"r:%d" % video


def top(video: int) -> bytes:
    return b"t:%d" % video


def viewer(digest: str) -> bytes:
    return b"u:" + digest.encode()


def pending(digest: str) -> bytes:
    return b"p:" + digest.encode()


def video(video_id: str) -> bytes:
    return b"v:" + video_id.encode()


def page(name: bytes) -> bytes:
    """The videos of a long run of pages."""
    return b"page:" + name.hex().encode()
