"""From notify_record() to the device, through Kafka and without it."""

import datetime
import itertools

import pytest

from helpers import (
    call,
    define,
    delivered_ids,
    outcome,
    ready,
    record,
    record_many,
    register,
    round_trip,
    titles,
)
from stack import wait_until


def test_a_committed_notification_reaches_every_device_of_its_user(stack, broker):
    s = ready(stack(broker=broker), users=2)
    register(s, 1, "tablet-1", "ios")
    sent = record(s, "k", title="배지 획득", body='A "quoted" body', data={"badge": "7", "n": 3})
    s.wait_for_status(sent, "SENT")
    pushes = s.emulator.pushes()
    assert sorted(push.token for push in pushes) == ["phone-1", "tablet-1"]
    for push in pushes:
        assert (push.title, push.body) == ("배지 획득", 'A "quoted" body')
        assert push.data == {"badge": "7", "n": "3", "notify_id": str(sent)}
    assert s.one("SELECT sent_at BETWEEN created_at AND now() FROM notify_outbox")


def test_delivery_follows_the_callers_transaction(stack, broker):
    s = ready(stack(broker=broker))
    slow, undone = s.connect(autocommit=False), s.connect(autocommit=False)
    late = record(s, "committed late", via=slow)
    record(s, "rolled back", via=undone)
    slow.execute("SAVEPOINT attempt")
    record(s, "rolled back to a savepoint", via=slow)
    slow.execute("ROLLBACK TO attempt")
    round_trip(s)
    assert titles(s) == ["marker"]
    undone.rollback()
    slow.commit()
    s.wait_for_status(late, "SENT")
    assert s.wait_until_drained() == {"SENT": 2}
    assert titles(s) == ["marker", "committed late"]


def test_a_job_that_runs_again_sends_nothing_again(stack, broker):
    s = ready(stack(broker=broker), users=5)
    ids = record_many(s, 20, users=5)
    assert record_many(s, 20, users=5) == [None] * 20
    s.wait_until_drained()
    assert record_many(s, 20, users=5) == [None] * 20
    assert s.wait_until_drained() == {"SENT": 20}
    assert delivered_ids(s) == sorted(ids)


@pytest.mark.parametrize(("ending", "winner"), [("ROLLBACK", "second"), ("COMMIT", "first")])
def test_a_key_held_by_an_open_transaction_is_sent_once_however_that_ends(
    stack, broker, ending, winner
):
    s = ready(stack(broker=broker))
    holder = s.connect(autocommit=False)
    assert record(s, "k", title="first", via=holder)
    s.sql("SET lock_timeout = '5s'")
    assert record(s, "k", title="second") is None
    round_trip(s)
    assert titles(s) == ["marker"]
    holder.execute(ending)
    wait_until(lambda: winner in titles(s), "the push")
    round_trip(s)
    assert titles(s) == ["marker", winner, "marker"]
    assert s.sql("SELECT title FROM notify_outbox WHERE event_key = 'k'") == [(winner,)]


def test_the_gate_is_off_by_default_and_opening_it_sends_the_backlog(stack, broker):
    s = ready(stack(broker=broker, enabled=None), users=10)
    assert s.one("SHOW notify_ext.enabled") == "off"
    call(s, "notify_set_preference", 10, "news", False)
    record_many(s, 50, users=10)
    wait_until(lambda: s.emulator.stats()["tokens_issued"], "the sender to start")
    assert s.counts() == {"PENDING": 50}
    assert s.emulator.requests() == []
    s.configure(enabled=True)
    assert s.wait_until_drained() == {"SENT": 45, "SKIPPED": 5}
    assert len(set(titles(s))) == len(titles(s)) == 45


def test_every_ending_is_stored_with_its_reason_and_counted(stack, broker):
    s = ready(stack(broker=broker, max_retries=0), users=3, daily_cap=1)
    call(s, "notify_set_preference", 2, "news", False)
    s.emulator.fail("phone-3", "internal")
    sent = record(s, "a")
    s.wait_for_status(sent, "SENT")
    past = s.one("SELECT now() - interval '1 second'")
    define(s, "uncapped")
    skipped = {
        "RATE_LIMITED": record(s, "b"),
        "OPTED_OUT": record(s, "a", user=2),
        "NO_TOKEN": record(s, "a", user=4),
        "EXPIRED": record(s, "c", category="uncapped", expires_at=past),
    }
    dead = record(s, "a", user=3)
    assert s.wait_until_drained() == {"SENT": 1, "SKIPPED": 4, "DEAD": 1}
    for reason, notification in skipped.items():
        assert outcome(s, notification) == ("SKIPPED", reason)
    assert s.sql("SELECT id FROM notify_dead") == [(dead,)]
    assert delivered_ids(s) == [sent]


def test_retries_back_off_until_the_row_is_dead_with_its_last_error(stack, broker):
    s = ready(stack(broker=broker, retry_base="100ms", max_retries=3))
    s.emulator.fail("phone-1", "internal")
    s.wait_for_status(record(s, "k"), "DEAD")
    arrivals = [request.at for request in s.emulator.requests()]
    assert len(arrivals) == 4
    for retry, (earlier, later) in enumerate(itertools.pairwise(arrivals)):
        assert later - earlier >= 0.1 * 2**retry / 2  # Jitter may take up to half.
    attempts, last_error = s.one("SELECT attempts, last_error FROM notify_dead")
    assert attempts == 4
    assert "500" in last_error


def test_a_retry_goes_only_to_the_device_that_missed_it(stack, broker):
    s = ready(stack(broker=broker, retry_base="50ms"))
    register(s, 1, "flaky")
    s.emulator.fail("flaky", "internal", times=2)
    s.wait_for_status(record(s, "k"), "SENT")
    assert [push.token for push in s.emulator.pushes()] == ["phone-1", "flaky"]
    assert len(s.emulator.requests()) == 4


def test_send_at_holds_a_notification_until_its_time(stack, broker):
    s = ready(stack(broker=broker))
    due = s.one("SELECT now() + interval '1 second'")
    next_year = record(s, "next year", send_at=due + datetime.timedelta(days=365))
    s.wait_for_status(record(s, "soon", send_at=due), "SENT")
    (push,) = s.emulator.pushes()
    assert push.at >= due.timestamp()
    assert s.status(next_year) == "PENDING"


def test_cancel_stops_an_unfinished_notification_and_frees_its_key(stack, broker):
    s = ready(stack(broker=broker, senders=0))
    cancelled = record(s, "k", title="old plan")
    if broker:
        s.wait_for_status(cancelled, "PUBLISHED")
    assert call(s, "notify_cancel", 1, "k") is True
    replacement = record(s, "k", title="new plan")
    s.start_sender()
    s.wait_for_status(replacement, "SENT")
    assert titles(s) == ["new plan"]
    assert outcome(s, cancelled) == ("SKIPPED", "CANCELLED")
    assert call(s, "notify_cancel", 1, "k") is False
    assert s.status(replacement) == "SENT"


def test_an_urgent_notification_overtakes_a_bulk_backlog(stack, broker):
    s = ready(stack(broker=broker, senders=0), users=100)
    define(s, "campaign", lane="bulk")
    record_many(s, 5000, users=100, category="campaign")
    s.start_sender(max_rate=100)
    wait_until(s.emulator.pushes, "the backlog to start")
    s.wait_for_status(record(s, "urgent"), "SENT")
    assert titles(s).index("urgent") < 2500


def test_several_senders_share_the_work_and_repeat_nothing(stack, broker):
    s = ready(stack(broker=broker, senders=3), users=200)
    ids = [each for batch in range(10) for each in record_many(s, 200, f"b{batch}", users=200)]
    assert s.wait_until_drained() == {"SENT": 2000}
    assert delivered_ids(s) == sorted(ids)


def test_another_sender_takes_over_from_a_killed_one_when_the_lease_ends(stack, broker):
    s = ready(stack(broker=broker, lease="1s"))
    s.emulator.fail("phone-1", "hang", times=1)
    notification = record(s, "k")
    wait_until(s.emulator.requests, "the first request")
    s.sender.kill()
    assert s.status(notification) == "SENDING"
    s.start_sender()
    s.wait_for_status(notification, "SENT")
    assert [request.notify_id for request in s.emulator.requests()] == [notification] * 2


def test_delivery_goes_on_after_the_database_restarts(stack, broker):
    s = ready(stack(broker=broker, lease="2s"))
    s.wait_for_status(record(s, "before"), "SENT")
    s.postgres.restart()
    s.wait_for_status(record(s, "after"), "SENT")
    assert titles(s) == ["before", "after"]


def test_the_pipeline_serves_the_database_that_the_setting_names(stack):
    s = ready(stack(database="shop"))
    s.wait_for_status(record(s, "k"), "SENT")
    worker = "SELECT datname FROM pg_stat_activity WHERE backend_type = 'notify_ext relay'"
    assert wait_until(lambda: s.one(worker), "the worker") == "shop"


def test_a_large_backlog_goes_out_exactly_once(stack, broker):
    s = ready(stack(broker=broker, senders=0, emulator={"log": "compact"}), users=1000)
    ids = record_many(s, 20_000, users=1000)
    s.start_sender()
    assert s.wait_until_drained(timeout=120) == {"SENT": len(ids)}
    assert delivered_ids(s) == ids
