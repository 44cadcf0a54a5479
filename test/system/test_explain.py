"""notify_explain, notify_retry and notify_stats, on rows that really went the way they tell of."""

import datetime
from decimal import Decimal

import psycopg
import pytest

from helpers import call, define, ready, record, record_many, register, titles
from sender_helpers import NO_RETRIES
from server_helpers import deliver
from stack import wait_until


def explain(s, key, user=1):
    return s.sql("SELECT step, detail FROM notify_explain(%s, %s)", user, key)


def wait_for_verdict(s, key, status, words, user=1):
    def says_so():
        step, detail = explain(s, key, user)[-1]
        return step == status and words in detail

    wait_until(says_so, lambda: f"{status}, {words!r} in {explain(s, key, user)}")


def advance(s, **length):
    s.postgres.advance_clock(datetime.timedelta(**length))


def test_the_timeline_has_each_devices_answer(stack):
    s = stack(broker=True, senders=0, **NO_RETRIES)
    define(s)
    for token in ("good", "gone", "failing"):
        register(s, token=token)
    s.emulator.fail("gone", "unregistered")
    s.emulator.fail("failing", "unavailable")
    notification = record(s, "k", campaign="sale")
    wait_for_verdict(s, "k", "PUBLISHED", "waiting for a sender")
    s.start_sender()
    s.wait_for_status(notification, "SENT")
    register(s, token="new", platform="ios")

    admin = s.connect()
    admin.execute("SET ROLE notify_admin")
    rows = admin.execute("SELECT * FROM notify_explain('1'::text, 'k')").fetchall()
    assert [row[2:] for row in rows] == [
        ("recorded", "in category news, campaign sale"),
        ("published", "last handed to Kafka"),
        ("device", "android …failing: 503 UNAVAILABLE"),
        ("device", "android …good: accepted"),
        ("device", "ios …new: not tried; it may have been registered later"),
        ("device", "no longer registered: 404 UNREGISTERED"),
        ("SENT", "FCM accepted it for 1 of the user's devices"),
    ]
    times = [row[1] for row in rows if row[1]]
    assert len(times) == 3 and times == sorted(times)
    assert {row[0] for row in rows} == {notification}


def test_it_names_the_rule_that_ended_a_notification(stack):
    s = ready(stack(**NO_RETRIES), users=3, daily_cap=1)
    define(s, "sport", switch="news")
    define(s, "offers", consent="opt_in")
    call(s, "notify_set_preference", 2, "news", False)
    s.emulator.fail("phone-3", "unavailable")
    deliver(s, "first")
    cases = [
        ({}, "SKIPPED", "reached a cap. The caps now: 1 a day in this category"),
        ({"user": 2, "category": "sport"}, "SKIPPED", 'the user had switched "news" off'),
        ({"category": "offers"}, "SKIPPED", 'the user had not switched "offers" on'),
        ({"user": 9}, "SKIPPED", "NO_TOKEN"),
        ({"expires_at": "2001-01-01"}, "SKIPPED", "EXPIRED"),
        ({"user": 3}, "DEAD", "given up at attempt 1: 503 UNAVAILABLE"),
        ({"title": None}, "DEAD", "it could not be sent: "),
    ]
    for number, (arguments, status, words) in enumerate(cases):
        record(s, f"case {number}", **arguments)
        wait_for_verdict(s, f"case {number}", status, words, arguments.get("user", 1))
    record(s, "reminder", send_at="2999-01-01")
    call(s, "notify_cancel", 1, "reminder")
    assert explain(s, "reminder")[1:] == [
        ("SKIPPED", "CANCELLED: by notify_cancel() or notify_stop()")
    ]


def test_it_says_what_an_unfinished_notification_waits_for(stack):
    s = stack(enabled=False, retry_base="1h", fake_clock=True)
    s.postgres.set_clock("2040-03-01 12:00+00:00")
    ready(s, users=4, daily_cap=1, on_cap="defer")
    define(s, "likes", digest="1 hour")
    record(s, "first")
    wait_for_verdict(s, "first", "PENDING", "notify_ext.enabled is off")
    call(s, "notify_pause", "news")
    s.configure(enabled=True)
    wait_for_verdict(s, "first", "PENDING", "it is paused")
    call(s, "notify_resume", "news")
    wait_for_verdict(s, "first", "SENT", "")

    s.emulator.fail("phone-2", "unavailable")
    call(s, "notify_set_user", 3, quiet_from="11:00", quiet_until="13:00")
    cases = [
        ({}, "deferred by a cap"),
        ({"user": 2}, "another try, after: 503 UNAVAILABLE"),
        ({"user": 3}, "quiet hours"),
        ({"category": "likes"}, "gathering in a digest"),
        ({"send_at": "2999-01-01"}, "its send_at"),
    ]
    for number, (arguments, words) in enumerate(cases):
        record(s, f"case {number}", **arguments)
        wait_for_verdict(s, f"case {number}", "PENDING", words, arguments.get("user", 1))

    s.emulator.fail("phone-4", "hang")
    record(s, "slow", user=4)
    wait_for_verdict(s, "slow", "SENDING", "a sender has it", user=4)


def test_it_tells_a_key_that_was_never_recorded_from_one_that_stands_by(stack):
    s = ready(stack())
    deliver(s, "order:17")
    ((step, detail),) = explain(s, "order-17")
    assert step == "not recorded" and detail.endswith("devices: 1. Latest keys: 'order:17'")
    holder = s.connect(autocommit=False)
    record(s, "contested", via=holder)
    record(s, "contested")
    assert explain(s, "contested")[0][0] == "standby"
    with pytest.raises(psycopg.errors.NullValueNotAllowed, match="event_key"):
        explain(s, None)


def test_retry_takes_the_dead_rows_in_its_scope_and_repeats_no_push(stack, broker):
    s = ready(stack(broker=broker, **NO_RETRIES), users=2)
    define(s, "other")
    register(s, 2, "tablet-2")
    s.emulator.fail("phone-*", "unavailable")
    s.wait_for_status(record(s, "early"), "DEAD")
    since = s.one("SELECT clock_timestamp()")
    record(s, "late")
    record(s, "in a campaign", campaign="sale")
    record(s, "elsewhere", category="other")
    record(s, "on the tablet", user=2)
    assert s.wait_until_drained() == {"DEAD": 4, "SENT": 1}
    s.emulator.clear_rules()

    for scope, title in [
        ({"campaign": "sale"}, "in a campaign"),
        ({"category": "NEWS", "since": since}, "late"),
        ({"category": "news"}, "early"),
        ({"category": "*"}, "elsewhere"),
    ]:
        before = titles(s)
        assert call(s, "notify_retry", **scope) == 1
        s.wait_until_drained()
        assert titles(s) == [*before, title]
    assert call(s, "notify_retry", "*") == 0
    assert s.counts() == {"SENT": 5}
    assert s.one("SELECT sum(sent), sum(dead) FROM notify_stats") == (5, 0)


def test_stats_give_outcomes_success_and_delay_before_and_after_they_are_rolled_up(stack):
    s = stack(fake_clock=True, enabled=False, **NO_RETRIES)
    s.postgres.set_clock("2040-03-01 12:00+00:00")
    ready(s, users=3)
    s.emulator.fail("phone-2", "unavailable")
    call(s, "notify_set_preference", 3, "news", False)
    record_many(s, 4, users=4)
    record(s, "waits less", send_at="2040-03-01 12:08+00")
    record(s, "so does this", send_at="2040-03-01 12:08+00")
    advance(s, minutes=10)
    s.configure(enabled=True)
    s.wait_until_drained()

    s.sql("SET TimeZone = 'Asia/Kolkata'")  # half an hour off, which must not move the hours
    stats = s.one("TABLE notify_stats")
    noon = datetime.datetime(2040, 3, 1, 12, tzinfo=datetime.UTC)
    assert stats[:-2] == ("news", noon, 3, 2, 1, 1, 0, 1, 0, 0, 0, Decimal("0.75"))
    mean_delay, max_delay = (delay.total_seconds() for delay in stats[-2:])
    assert 260 < mean_delay < 330 and 600 <= max_delay < 650

    advance(s, hours=1)
    wait_until(lambda: not s.sql("TABLE notify_ext.tally"), "the rollup")
    deliver(s, "next hour")
    first, second = s.sql("SELECT * FROM notify_stats ORDER BY hour")
    assert first == stats and second[2:5] == (1, 0, 0)
