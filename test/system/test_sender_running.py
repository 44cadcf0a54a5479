"""Stopping, sharing the work, riding out the database, and reporting on itself."""

import pytest

from helpers import define, delivered_ids, ready, record, record_many, round_trip, titles
from sender_helpers import (
    NO_RETRIES,
    get,
    health,
    metrics,
    wait_for_problem,
    wait_for_requests,
)
from stack.waiting import wait_until


def test_sigterm_finishes_what_is_claimed_and_signs_off(stack, broker):
    # With so long a lease, a lost hint or an unsettled row would never be sent.
    s = ready(stack(broker=broker, senders=0, lease="10min", emulator={"latency_ms": 100}), 50)
    ids = record_many(s, 1500, users=50)
    for sent in (100, 600):
        sender = s.start_sender(max_rate=1000)
        wait_for_requests(s, sent)
        assert sender.stop() == 0
        assert "SENDING" not in s.counts()
        assert not health(s, "sender")[0]
    s.start_sender()
    assert s.wait_until_drained() == {"SENT": 1500}
    assert delivered_ids(s) == ids


def test_senders_that_come_and_go_repeat_nothing_and_lose_nothing(stack, broker):
    s = ready(stack(broker=broker, senders=0, lease="10min", emulator={"latency_ms": 20}), 100)
    ids = []

    def gets_work(sender):
        ids.extend(record_many(s, 100, key=f"batch-{len(ids)}", users=100))
        wait_for_requests(s, len(ids) - 50)
        return metrics(sender)['requests_total{outcome="accepted"}'] > 0

    for _ in range(3):
        s.start_sender(max_rate=1000)
        wait_until(lambda: gets_work(s.sender))
    ids.extend(record_many(s, 1000, users=100))
    assert s.senders[0].stop() == 0
    assert s.wait_until_drained() == {"SENT": len(ids)}
    assert delivered_ids(s) == ids


def test_a_slow_request_keeps_its_lease(stack):
    s = ready(stack(senders=2, lease="1s", emulator={"latency_ms": 3000}))
    s.wait_for_status(record(s, "slow"), "SENT")
    assert titles(s) == ["slow"]


def test_answers_that_arrive_while_the_database_is_down_are_recorded_later(stack):
    s = ready(stack(lease="10min", emulator={"latency_ms": 500}))
    ids = record_many(s, 50)
    wait_for_requests(s, 50)
    s.postgres.stop()
    wait_until(lambda: metrics(s.sender)["requests_in_flight"] == 0)
    s.postgres.start()
    assert s.wait_until_drained() == {"SENT": 50}
    assert delivered_ids(s) == ids


def test_a_locked_table_is_waited_out_quietly(stack):
    s = ready(stack(emulator={"latency_ms": 200}))
    notification = record(s, "hello")
    wait_for_requests(s, 1)
    with s.connect(autocommit=False) as session:
        session.execute("LOCK notify_ext.work")
        wait_until(lambda: metrics(s.sender)["requests_in_flight"] == 0)
    s.wait_for_status(notification, "SENT")
    assert "warning" not in s.sender.log()


def test_urgent_overtakes_a_bulk_backlog(stack, broker):
    s = ready(stack(broker=broker, senders=0))
    define(s, "offers", lane="bulk")
    record_many(s, 5000, category="offers")
    s.start_sender(max_rate=100)
    wait_for_requests(s, 10)
    s.wait_for_status(record(s, "urgent"), "SENT")
    assert s.counts()["SENT"] < 2500


def test_a_user_with_more_devices_than_a_claim_takes_gets_one_push_on_each(stack):
    s = stack(**NO_RETRIES)
    define(s)
    s.sql("SELECT notify_register_device(1, 'phone-' || n, 'web') FROM generate_series(1, 1000) n")
    s.wait_for_status(record(s, "hello"), "SENT")
    assert sorted(p.token for p in s.emulator.pushes()) == sorted(
        f"phone-{n}" for n in range(1, 1001)
    )


def test_metrics_and_health_follow_what_happens(stack):
    s = ready(stack(), users=2)
    s.emulator.fail("phone-2", "unregistered")
    record_many(s, 2, users=2)
    s.wait_until_drained()
    figures = metrics(s.sender)
    assert figures['requests_total{outcome="accepted"}'] == 1
    assert figures['requests_total{outcome="dead_target"}'] == 1
    assert figures['claimed_total{route="postgres"}'] == 2
    assert get(s.sender, "/health") == (200, "ok\n")

    s.emulator.fail("*", "service-disabled")
    record(s, "hello")
    wait_for_problem(s, "fcm", "enable the Firebase Cloud Messaging API")
    status, text = get(s.sender, "/health")
    assert status == 503 and "SERVICE_DISABLED" in text
    assert metrics(s.sender)['healthy{component="fcm"}'] == 0


@pytest.mark.parametrize("flag", ["--listen=off", "--listen=127.0.0.1:0"])
def test_listening_can_be_moved_or_turned_off(stack, flag):
    s = stack(senders=0)
    s.start_sender(flag)
    round_trip(s)
    assert ("metrics and health at" in s.sender.log()) == (flag != "--listen=off")
