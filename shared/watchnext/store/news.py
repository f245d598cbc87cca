"""An entry of the feed."""

import msgspec


class News(msgspec.Struct, array_like=True, omit_defaults=True):
    tallies: bytes = b""  # TALLY_CHANGE entries
    views: bytes = b""  # VIEW entries, in time order
    erased: list[int] = []  # viewers whose earlier views are to go
    introduced: list[str] = []  # video ids; each unknown one takes the next number
    catalog: list[str] = []  # likewise, and their catalogue entries have changed

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)


unpack_news = msgspec.msgpack.Decoder(News).decode
