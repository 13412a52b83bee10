from hypothesis import given
from hypothesis import strategies as st

from streams.offsets import Commit, OffsetTracker


def tracker_of(offsets, finished, committed=None):
    tracker = OffsetTracker(committed)
    tracked = [offset for offset in offsets if tracker.track(offset, now=1)]
    for offset in finished:
        tracker.store_offset(offset)
    return tracker, tracked


def test_a_commit_never_passes_an_unfinished_record():
    tracker, _ = tracker_of(range(5), finished=[1, 2, 4])
    assert tracker.commit() == Commit(0, "open:3,2")
    assert tracker.lag(position=5, end=9) == 6


def test_the_first_record_after_an_offset_hole_is_not_taken_for_done():
    tracker, _ = tracker_of([0, 1, 7, 8], finished=[0, 1, 8])
    assert tracker.commit().offset == 7


@given(st.dictionaries(st.integers(0, 60), st.integers(1, 3)), st.integers(0, 61))
def test_each_owner_gets_exactly_what_those_before_left_unfinished(finished_by, second_stops_at):
    offsets = sorted(finished_by)
    first, _ = tracker_of(offsets, [each for each in offsets if finished_by[each] == 1])
    seen = [each for each in offsets if first.commit().offset <= each < second_stops_at]
    done = [each for each in seen if finished_by[each] == 2]
    second, _ = tracker_of(seen, done, first.commit())
    rest = [each for each in offsets if each >= second.commit().offset]
    _, tracked = tracker_of(rest, [], second.commit())
    assert tracked == [each for each in offsets if finished_by[each] > 1 and each not in done]


def test_metadata_that_is_cut_short_repeats_work_and_loses_none():
    first, _ = tracker_of(range(10_000), finished=range(1, 10_000, 2))
    assert len(first.commit().metadata) < 4096
    _, tracked = tracker_of(range(10_000), [], first.commit())
    assert set(range(0, 10_000, 2)) < set(tracked)
    assert 1 not in tracked


def test_unfinished_records_that_were_trimmed_away_do_not_hold_the_commit():
    tracker, _ = tracker_of([9], finished=[9], committed=Commit(0, "open:3,2"))
    assert tracker.commit() == Commit(10, "")


def test_offsets_that_a_broker_uses_again_are_not_skipped():
    assert tracker_of([0, 1], [], Commit(50, "open:5"))[1] == [0, 1]
