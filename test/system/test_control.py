"""notify_pause, notify_resume and notify_stop against a running pipeline."""

from helpers import (
    call,
    define,
    delivered_ids,
    outcome,
    ready,
    record,
    record_many,
    round_trip,
    titles,
)
from server_helpers import deliver
from stack import wait_until


def queued(s, count, broker):
    """Records `count` while no sender runs. With a broker, their messages are then in Kafka."""
    ids = record_many(s, count)
    wait_until(lambda: s.counts().get("PUBLISHED" if broker else "PENDING") == count, "the relay")
    return ids


def test_a_pause_holds_one_category_across_a_restart_until_it_is_resumed(stack, broker):
    s = ready(stack(broker=broker, senders=0, lease="1h"))
    ids = queued(s, 50, broker)
    assert call(s, "notify_pause", "news") == 50
    ids.append(record(s, "during"))
    s.postgres.restart()
    s.start_sender()
    round_trip(s)
    wait_until(lambda: s.counts() == {"PENDING": 51, "SENT": 1}, "the messages to be spent")
    assert titles(s) == ["marker"]
    assert call(s, "notify_resume", "news") == 51
    assert s.wait_until_drained() == {"SENT": 52}
    assert delivered_ids(s)[:-1] == ids


def test_a_stop_ends_a_backlog_across_a_restart_and_spares_what_comes_later(stack, broker):
    s = ready(stack(broker=broker, senders=0, lease="1h"))
    ids = queued(s, 9000, broker)
    assert call(s, "notify_stop", "news") == 9000
    s.postgres.restart()
    s.start_sender()
    deliver(s, "later")
    assert s.wait_until_drained() == {"SKIPPED": 9000, "SENT": 1}
    assert outcome(s, ids[-1]) == ("SKIPPED", "CANCELLED")
    assert titles(s) == ["later"]
    assert record(s, "many:0") is None


def test_a_stop_ends_paused_rows_and_a_push_under_way_is_not_retried(stack, broker):
    s = ready(stack(broker=broker, retry_base="10ms"), users=2)
    s.emulator.fail("phone-2", "unavailable", latency_ms=1000)
    under_way = record(s, "under way", 2)
    s.wait_for_status(under_way, "SENDING")
    call(s, "notify_pause", "*")
    record_many(s, 5)
    assert call(s, "notify_stop", "news") == 6
    assert s.wait_until_drained() == {"SKIPPED": 6}
    assert outcome(s, under_way) == ("SKIPPED", "CANCELLED")
    assert titles(s) == []


def test_pausing_and_resuming_in_mid_flow_loses_and_repeats_nothing(stack, broker):
    s = ready(stack(broker=broker, senders=0, lease="1h"), users=50)
    s.start_sender(max_rate=1500)
    s.start_sender(max_rate=1500)
    ids = record_many(s, 3000, users=50)
    for sent in range(100, 3000, 400):
        wait_until(lambda sent=sent: s.counts().get("SENT", 0) >= sent, "progress")
        call(s, "notify_pause", "news")
        wait_until(lambda: "SENDING" not in s.counts(), "the requests under way")
        call(s, "notify_resume", "news")
    assert s.wait_until_drained() == {"SENT": 3000}
    assert delivered_ids(s) == ids


def test_a_pause_or_a_stop_that_is_rolled_back_has_no_effect(stack, broker):
    s = ready(stack(broker=broker, senders=0, lease="1h"))
    ids = queued(s, 20, broker)
    admin = s.connect(autocommit=False)
    call(s, "notify_pause", "news", via=admin)
    assert call(s, "notify_stop", "news", via=admin) == 20
    s.start_sender()
    round_trip(s)
    admin.rollback()
    assert s.wait_until_drained() == {"SENT": 21}
    assert delivered_ids(s)[:-1] == ids


def test_paused_rows_whose_messages_were_lost_leave_the_window_to_others(stack):
    s = ready(stack(broker=True, senders=0, lease="1s"))
    queued(s, 100, broker=True)
    call(s, "notify_pause", "news")
    s.configure(topic_prefix=f"{s.topic_prefix}moved.")
    s.start_sender()
    define(s, "other")
    deliver(s, "other", category="other")
    wait_until(lambda: s.counts() == {"PENDING": 100, "SENT": 1}, lambda: str(s.counts()))
