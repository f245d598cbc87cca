"""The stored catalogue. Ingest and the processor both write it, so each field's highest offset wins."""

from collections.abc import Sequence
from typing import Any

import msgspec

from watchnext.log.records import Placed
from watchnext.store import keys
from watchnext.store.base import STAMP_BYTES, Store, Write, new_stamp, stamp_of
from watchnext.store.news import News


class StoredVideo(msgspec.Struct, array_like=True):
    fields: dict[str, Any] = {}  # empty once deleted
    offsets: dict[str, int] = {}
    deleted_at: int = -1

    def patch(self, video: dict[str, Any], offset: int) -> None:
        for name, value in video.items():
            if offset > self.deleted_at and offset >= self.offsets.get(name, 0):
                self.offsets[name] = offset
                if value is None:
                    self.fields.pop(name, None)
                else:
                    self.fields[name] = value

    def delete(self, offset: int) -> None:
        self.deleted_at = max(self.deleted_at, offset)
        self.offsets = {name: at for name, at in self.offsets.items() if at > offset}
        self.fields = {name: value for name, value in self.fields.items() if name in self.offsets}


_DECODER = msgspec.msgpack.Decoder(StoredVideo)


def unpack_video(value: bytes) -> StoredVideo:
    return _DECODER.decode(value[STAMP_BYTES:])


def apply_catalog(store: Store, placed: Sequence[Placed]) -> None:
    """Safe to repeat, and in any order."""
    video_ids = [video["video_id"] for *_, record in placed for video in record.videos]
    video_ids += [video_id for *_, record in placed for video_id in record.deleted_videos]
    video_ids = list(dict.fromkeys(video_ids))
    while video_ids:
        old = dict(zip(video_ids, store.get(list(map(keys.video, video_ids))), strict=True))
        videos = {
            video_id: unpack_video(value) if value else StoredVideo() for video_id, value in old.items()
        }
        for _, offset, record in placed:
            for video in record.videos:
                videos[video["video_id"]].patch(video, offset)
            for video_id in record.deleted_videos:
                videos[video_id].delete(offset)
        write, changed = Write(), []
        for video_id, video in videos.items():
            if (value := msgspec.msgpack.encode(video)) != (old[video_id] or b"")[STAMP_BYTES:]:
                write.expected[keys.video(video_id)] = stamp_of(old[video_id])
                write.values[keys.video(video_id)] = new_stamp() + value
                changed.append(video_id)
        write.entries[keys.FEED] = News(catalog=changed).pack()
        if not changed or store.commit(write):
            return
