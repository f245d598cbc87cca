from watchnext_processor.pace import IMPORT_BYTES, IMPORT_SHARE, LIVE_SHARE, Pace

STEP_SECONDS, TICK_SECONDS = 0.002, 0.0001


def refreshing_share(size, every):
    """Over 10 simulated seconds of batches, with rows always left to refresh."""
    pace, now, next_batch, spent = Pace(), 0, 0, 0
    while now < 10:
        if now >= next_batch:
            pace.applied(size, now)
            next_batch += every
        if pace.refresh_is_due(now):
            pace.refreshed(False, now, now + STEP_SECONDS)
            now, spent = now + STEP_SECONDS, spent + STEP_SECONDS
        now += TICK_SECONDS
    return spent / now


def test_refreshing_gets_a_share_while_records_come_and_all_the_time_between_rare_ones():
    assert 0.9 * LIVE_SHARE < refreshing_share(4000, every=0.05) <= 1.01 * LIVE_SHARE
    assert 0.9 * IMPORT_SHARE < refreshing_share(IMPORT_BYTES, every=0.02) <= 1.01 * IMPORT_SHARE
    assert refreshing_share(60, every=1) > 0.9


def test_only_a_stream_of_small_records_is_left_to_gather():
    pace, lingered = Pace(), []
    for size, now in ((60, 1), (60, 1.001), (IMPORT_BYTES, 1.002), (0, 1.003), (60, 2)):
        pace.applied(size, now)
        lingered.append(pace.linger_seconds > 0)
    assert lingered == [False, True, False, False, False]
