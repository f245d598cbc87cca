import numpy as np
import pytest

from watchnext.live.backlog import ROW_WORK, Backlog
from watchnext.live.rows import Chunks

ROWS = 30


def chunks(by_row, kind=np.int32):
    data = np.frombuffer(b"".join(by_row.values()), np.uint8)
    return Chunks(np.array(list(by_row), np.int32), np.cumsum([*map(len, by_row.values())], dtype=kind), data)


@pytest.mark.parametrize("seed", range(10))
def test_a_backlog_equals_plain_lists(seed):
    random, backlog, waiting = np.random.default_rng(seed), Backlog(), {}
    for position in range(1, 200):
        added = {row: random.bytes(random.integers(1, 5)) for row in random.permutation(ROWS)[:6].tolist()}
        backlog.add(position, chunks(added))
        for row, chunk in added.items():
            waiting.setdefault(row, []).append((position, chunk))
        rows = backlog.due(int(random.integers(1, 4 + seed)) * ROW_WORK)
        assert set(rows) <= set(waiting) and min(waiting, key=lambda row: waiting[row][0][0]) in rows

        folded_to = position - random.integers(0, 9, len(rows))
        stored = chunks({row: b"row %d" % row for row in rows}, np.int64)
        assert Chunks(rows, *backlog.joined(stored, folded_to)).pieces() == [
            b"row %d" % row + b"".join(chunk for at, chunk in waiting.pop(row)[::-1] if at > own)
            for row, own in zip(rows, folded_to, strict=True)
        ]
        backlog.settle(rows, random.integers(0, 100, len(rows)))
        assert backlog.folded_to == min((own[0][0] - 1 for own in waiting.values()), default=position)
        assert bool(backlog) == bool(waiting) == bool(backlog.size)


def test_a_much_changed_row_goes_ahead_of_older_small_changes():
    backlog, rows = Backlog(), np.arange(ROWS, dtype=np.int32)
    backlog.add(1, chunks(dict.fromkeys(range(ROWS), b"x")))
    backlog.settle(rows, np.full(ROWS, 1000))
    backlog.add(2, chunks(dict.fromkeys(range(ROWS), b"x")))
    backlog.add(3, chunks({20: b"x" * 200, 21: b"x", 99: b"x"}))
    assert backlog.due(6000).tolist() == [0, 1, 20, 99]


def test_rows_whose_changes_cancelled_out_still_count_as_work():
    backlog = Backlog()
    backlog.add(1, chunks(dict.fromkeys(range(3000), b"")))
    assert backlog.due(2000 * ROW_WORK).tolist() == list(range(2000))
