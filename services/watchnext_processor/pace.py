"""How a worker splits its time between applying records and refreshing top lists.

While records keep coming, refreshing gets a share of the time. Once they stop, it gets all.
"""

IDLE_SECONDS = 0.1  # between looks at the journals, to which other workers add
LIVE_SHARE, IMPORT_SHARE = 0.25, 0.05
IMPORT_BYTES = 20_000  # from this size, a batch is more likely an import than live traffic
QUIET_SECONDS_A_BYTE = 3e-5  # about 1 ms an event: the more came, the likelier that more is on its way
LONGEST_PAUSE_SECONDS = 0.5
LINGER_SECONDS = 0.015  # a stream of small records is cheaper taken together


class Pace:
    def __init__(self) -> None:
        self.linger_seconds = 0.0
        self._clean, self._share = False, LIVE_SHARE
        self._refresh_at = self._quiet_at = self._applied_at = 0.0
        self._fresh = False

    def wait_seconds(self, now: float) -> float:
        """How long to wait for records."""
        return IDLE_SECONDS if self._clean else max(min(self._refresh_at, self._quiet_at) - now, 0)

    def applied(self, size: int, now: float) -> None:
        """`size` is in bytes, and 0 if nothing came."""
        live = 0 < size < IMPORT_BYTES
        streaming = now < min(self._quiet_at, self._applied_at + 2 * LINGER_SECONDS)
        self.linger_seconds = LINGER_SECONDS if live and streaming else 0
        if size:
            self._clean, self._share = False, LIVE_SHARE if live else IMPORT_SHARE
            self._applied_at, self._quiet_at = now, now + min(size * QUIET_SECONDS_A_BYTE, IDLE_SECONDS)
        self._fresh = live

    def is_quiet(self, now: float) -> bool:
        return now >= self._quiet_at

    def refresh_is_due(self, now: float) -> bool:
        """Also right after a live batch, for the rows that it made urgent."""
        return self._fresh or now >= self._refresh_at or self.is_quiet(now)

    def refreshed(self, clean: bool, began: float, now: float) -> None:
        """A step that came early puts the next one off."""
        turn = began if self.is_quiet(began) else max(began, self._refresh_at)
        self._clean, self._fresh = clean, False
        self._refresh_at = min(turn + (now - began) / self._share, now + LONGEST_PAUSE_SECONDS)
