"""Ways in which a hand-built push pipeline has been seen to break, shown not to happen here."""

import contextlib
import datetime

import pytest
from confluent_kafka.admin import AdminClient

from helpers import (
    call,
    define,
    delivered_ids,
    outcome,
    ready,
    record,
    record_many,
    register,
    titles,
    tokens,
)
from stack import wait_until
from stack.process import ReservedPort

# Senders fall back on Postgres only after a lease, so what arrives within a test came by Kafka.
KAFKA_ONLY = {"lease": "1h"}
ZONES = ["UTC", "Asia/Seoul", "America/Los_Angeles"]


def wait_until_published(s, count):
    wait_until(lambda: s.counts() == {"PUBLISHED": count}, lambda: f"publishing; {s.counts()}")


def test_unread_messages_outlast_a_restart_of_the_broker(stack, own_broker):
    s = ready(stack(broker=own_broker, senders=0, **KAFKA_ONLY), users=5)
    ids = record_many(s, 20, users=5)
    wait_until_published(s, 20)
    own_broker.restart()
    s.start_sender()
    assert s.wait_until_drained(timeout=60) == {"SENT": 20}
    assert delivered_ids(s) == ids


def test_an_unreachable_broker_holds_up_neither_delivery_nor_upkeep(stack):
    with contextlib.closing(ReservedPort()) as nobody:
        s = ready(stack(broker=nobody.address, lease="1s"), users=10)
        ids = record_many(s, 200, users=10)
        assert s.wait_until_drained() == {"SENT": 200}
        assert delivered_ids(s) == ids

        s.sender.stop()  # Upkeep is now the worker's alone.
        record_many(s, 200, "waiting", users=10)
        s.sql("UPDATE notify_ext.device SET refreshed_at = now() - interval '61 days'")
        wait_until(lambda: tokens(s) == {}, "the stale devices to go")


def test_a_user_with_far_over_five_hundred_devices_gets_one_push_on_each(stack):
    s = stack(broker=True)
    define(s)
    s.sql("SELECT notify_register_device(1, 'phone-' || n, 'web') FROM generate_series(1, 1201) n")
    s.wait_for_status(record(s, "k"), "SENT")
    assert sorted(push.token for push in s.emulator.pushes()) == sorted(tokens(s))
    assert len(tokens(s)) == 1201


def test_slow_answers_and_backoff_do_not_cost_the_sender_its_place_in_the_group(stack, tmp_path):
    s = ready(stack(broker=True, senders=0, retry_base="3s", **KAFKA_ONLY), users=3)
    impatient = tmp_path / "kafka.properties"
    impatient.write_text(
        "session.timeout.ms=3000\nmax.poll.interval.ms=3000\nheartbeat.interval.ms=300\n"
    )
    s.start_sender(f"--kafka-config={impatient}")
    admin = AdminClient({"bootstrap.servers": s.brokers})

    def members():
        groups = [g for g in admin.list_groups(timeout=30) if g.id.startswith(s.topic_prefix)]
        return {member.id for group in groups for member in group.members}

    first = record(s, "first", user=3)
    s.wait_for_status(first, "SENT")
    before = wait_until(members, "the sender to join its group")
    s.emulator.fail("phone-1", "ok", latency_ms=4500)
    s.emulator.fail("phone-2", "unavailable", times=1)
    ids = record_many(s, 10, users=2)
    assert s.wait_until_drained() == {"SENT": 11}
    assert delivered_ids(s) == [first, *ids]
    assert members() == before


def test_a_message_that_is_no_number_blocks_no_partition(stack, topics):
    s = ready(stack(broker=True, retry_base="1h", **KAFKA_ONLY), users=50)
    s.wait_for_status(record(s, "first"), "SENT")
    for partition in range(topics.partitions()[s.urgent_topic]):
        junk = [b"abc", b"\xff\x00", b"-1", b"9" * 40]
        topics.produce(s.urgent_topic, junk, partition=partition)
    record_many(s, 50, users=50)
    assert s.wait_until_drained() == {"SENT": 51}
    assert len(s.emulator.requests()) == 51


def test_a_published_row_is_sent_although_its_message_has_left_kafka(stack, topics):
    s = ready(stack(broker=True, senders=0, lease="1s"))
    ids = record_many(s, 5)
    wait_until_published(s, 5)
    topics.delete(s.urgent_topic)
    s.start_sender()
    assert s.wait_until_drained() == {"SENT": 5}
    assert delivered_ids(s) == ids


def test_an_old_backlog_is_published_once_and_starves_no_newer_row(stack, topics):
    s = ready(stack(broker=True, senders=0, fake_clock=True, enabled=False), users=10)
    ids = record_many(s, 100, "old", users=10)
    s.postgres.advance_clock(datetime.timedelta(days=3))
    s.configure(enabled=True)
    for hour in range(3):
        ids.append(record(s, f"new {hour}"))
        wait_until_published(s, len(ids))
        s.postgres.advance_clock(datetime.timedelta(hours=1))
    s.start_sender()
    assert s.wait_until_drained() == {"SENT": len(ids)}
    assert sorted(int(message.value) for message in topics.read(s.urgent_topic)) == ids
    assert delivered_ids(s) == ids


def test_a_call_that_hangs_stops_no_other_and_is_timed_out_and_retried(stack):
    s = ready(stack(broker=True, retry_base="1s"), users=5)
    register(s, "stuck")
    s.emulator.fail("phone-stuck", "hang", times=1)
    stuck = record(s, "stuck", user="stuck")
    wait_until(s.emulator.requests, "the call to begin")
    for other in record_many(s, 20, users=5):
        s.wait_for_status(other, "SENT")
    s.wait_for_status(stuck, "SENT", timeout=60)
    assert titles(s).index("stuck") == 20


@pytest.mark.needs("pg_cron")
def test_a_reminder_job_is_tried_again_and_gets_past_bad_recipients(stack):
    s = ready(stack(broker=True, fake_clock=True, device_max_age=0), users=3)
    s.postgres.set_clock("2040-03-01T12:00Z")
    s.sql("""
        CREATE EXTENSION pg_cron;
        CREATE TABLE audience (id integer, data jsonb);
        INSERT INTO audience VALUES
            (1, NULL), (NULL, NULL), (2, jsonb_build_object('x', repeat('x', 9000))), (3, NULL)""")
    command = "SELECT notify_record(id, 'news', 'REMIND:' || $1::date, 'Hi', data => data)"
    due = call(s, "notify_schedule", "remind", command + " FROM audience", at="{20:00}")
    run = "SELECT scheduled_at, error IS NULL FROM notify_run_schedules(as_of => %s)"

    s.sql("ALTER TABLE audience RENAME TO mid_migration")
    assert s.sql(run, due) == [(due, False)]
    s.sql("ALTER TABLE mid_migration RENAME TO audience")
    assert s.sql(run, due + datetime.timedelta(minutes=1)) == [(due, True)]
    assert s.wait_until_drained() == {"SENT": 2, "DEAD": 1}
    assert sorted(push.token for push in s.emulator.pushes()) == ["phone-1", "phone-3"]


def test_a_long_event_key_is_kept_whole_and_the_business_transaction_commits(stack):
    s = ready(stack(broker=True))
    s.sql("CREATE TABLE upload (key text)")
    keys = [f"VIDEO:{'7' * length}:{end}" for length in (95, 20_000) for end in "ab"]
    with (app := s.connect()).transaction():
        for key in keys:
            app.execute("INSERT INTO upload VALUES (%s)", [key])
            assert record(s, key, title="Ready", via=app)
    assert s.wait_until_drained() == {"SENT": 4}
    assert s.one("SELECT count(*) FROM upload JOIN notify_outbox ON event_key = key") == 4


@pytest.mark.parametrize("zone", ZONES)
def test_a_caps_day_does_not_move_with_the_connections_time_zone(stack, zone):
    s = stack(broker=True, fake_clock=True, time_zone="Asia/Seoul", settings={"timezone": zone})
    s.postgres.set_clock("2040-03-01T00:00+09:00")
    ready(s, daily_cap=1)
    # The second and third lie past midnight in UTC and in Los Angeles.
    for time, expected in [
        ("01T00:10", "SENT"),
        ("01T09:10", "SKIPPED"),
        ("01T23:50", "SKIPPED"),
        ("02T00:10", "SENT"),
    ]:
        s.postgres.set_clock(f"2040-03-{time}+09:00")
        notification = record(s, time)
        s.wait_until_drained()
        assert outcome(s, notification)[0] == expected, time


def test_the_week_that_spans_new_year_has_one_key_and_one_push(stack):
    s = ready(stack(broker=True))
    for zone in ZONES:
        s.sql("SELECT set_config('TimeZone', %s, false)", zone)
        for time in [
            "2026-12-28 00:00",
            "2027-01-01 12:00",
            "2027-01-03 23:59",
            "2027-01-04 00:00",
        ]:
            record(s, call(s, "notify_week_key", f"{time}+09", "Asia/Seoul"))
    s.wait_until_drained()
    assert sorted(titles(s)) == ["2026-W53", "2027-W01"]
