"""Local days, quiet hours, caps across categories, consent and erasure."""

from datetime import datetime

import pytest

from helpers import call, define, outcome, ready, record, record_many, register, titles
from stack import wait_until

CLOCK = {"fake_clock": True, "device_max_age": 0}  # phones must outlast the jumps
SENT = ("SENT", None)
CAPPED = ("SKIPPED", "RATE_LIMITED")


def at(s, time):
    s.postgres.set_clock(time)


def finished(s, notification):
    wait_until(lambda: outcome(s, notification)[0] in ("SENT", "SKIPPED", "DEAD"), "its end")
    return outcome(s, notification)


def send(s, key, **named):
    return finished(s, record(s, key, **named))


def deferred_until(s, notification):
    query = "SELECT due_at FROM notify_outbox WHERE id = %s AND due_at > now()"
    return wait_until(lambda: s.sql(query, notification), "a deferral")[0][0]


def test_a_cap_counts_in_the_users_own_day(stack):
    s = ready(stack(**CLOCK), users=2, daily_cap=1)
    call(s, "notify_set_user", 1, time_zone="asia/seoul")
    at(s, "2040-03-01T14:00+00:00")
    assert [send(s, "a", user=1), send(s, "a", user=2)] == [SENT, SENT]
    at(s, "2040-03-01T15:01+00:00")
    assert [send(s, "b", user=1), send(s, "b", user=2)] == [SENT, CAPPED]


@pytest.mark.parametrize(
    ("zone", "still_capped", "free"),
    [
        ("America/Los_Angeles", "2040-03-02T07:59+00:00", "2040-03-02T08:00:01+00:00"),
        ("Pacific/Kiritimati", "2040-03-01T14:59+00:00", "2040-03-01T15:00:01+00:00"),
    ],
)
def test_changing_zone_gains_no_extra_day(stack, zone, still_capped, free):
    s = ready(stack(**CLOCK), daily_cap=1)
    call(s, "notify_set_user", 1, time_zone="Asia/Seoul")
    at(s, "2040-03-01T18:00+09:00")
    assert send(s, "a") == SENT
    call(s, "notify_set_user", 1, time_zone=zone)
    at(s, still_capped)
    assert send(s, "b") == CAPPED
    at(s, free)
    assert send(s, "c") == SENT


def test_on_cap_defer_sends_it_on_the_users_next_day(stack, broker):
    s = ready(stack(broker=broker, **CLOCK), daily_cap=1, on_cap="defer")
    call(s, "notify_set_user", 1, time_zone="Asia/Seoul")
    at(s, "2040-03-01T18:00+09:00")
    send(s, "first")
    second = record(s, "second")
    assert deferred_until(s, second) == datetime.fromisoformat("2040-03-02T00:00+09:00")
    at(s, "2040-03-02T00:00+09:00")
    assert finished(s, second) == SENT


def test_quiet_hours_defer_across_midnight_and_a_clock_change(stack, broker):
    s = ready(stack(broker=broker, **CLOCK))
    define(s, "alarm", quiet="ignore")
    s.sql("SELECT notify_set_user(1, 'America/New_York', NULL, '22:00', '07:00')")
    at(s, "2040-03-10T23:00-05:00")
    waiting = record(s, "waiting")
    assert send(s, "alarm", category="alarm") == SENT
    assert deferred_until(s, waiting) == datetime.fromisoformat("2040-03-11T07:00-04:00")
    assert "quiet hours" in s.sql("SELECT detail FROM notify_explain(1, 'waiting')")[-1][0]
    at(s, "2040-03-11T07:00-04:00")
    assert finished(s, waiting) == SENT
    assert titles(s) == ["alarm", "waiting"]


def test_expiry_and_preference_are_checked_again_when_quiet_hours_end(stack):
    s = ready(stack(**CLOCK))
    define(s, "brief", ttl="1 hour")
    s.sql("SELECT notify_set_user(1, quiet_from => '22:00', quiet_until => '07:00')")
    at(s, "2040-03-01T23:00+00:00")
    unwanted, stale = record(s, "unwanted"), record(s, "stale", category="brief")
    assert deferred_until(s, unwanted) == deferred_until(s, stale)
    call(s, "notify_set_preference", 1, "news", False)
    at(s, "2040-03-02T07:00+00:00")
    assert finished(s, unwanted) == ("SKIPPED", "OPTED_OUT")
    assert finished(s, stale) == ("SKIPPED", "EXPIRED")


def test_caps_across_categories_by_day_and_week_spare_required_ones(stack):
    s = ready(stack(**CLOCK, daily_cap=2, weekly_cap=3))
    define(s, "offers")
    define(s, "security", consent="required")
    at(s, "2040-03-03T12:00+00:00")  # a Saturday
    kinds = ["security", "news", "offers", "news", "security"]
    assert [send(s, f"sat{n}", category=c) for n, c in enumerate(kinds)] == [
        *[SENT] * 3,
        CAPPED,
        SENT,
    ]
    at(s, "2040-03-04T12:00+00:00")
    assert [send(s, "sun1"), send(s, "sun2")] == [SENT, CAPPED]
    at(s, "2040-03-05T00:00:01+00:00")
    assert send(s, "mon") == SENT


def test_a_cap_holds_with_several_senders(stack, broker):
    s = ready(stack(broker=broker, senders=3, daily_cap=7), users=20, daily_cap=5)
    define(s, "offers", 5)
    record_many(s, 2000, users=20)
    record_many(s, 2000, "offer", users=20, category="offers")
    assert s.wait_until_drained(60) == {"SENT": 140, "SKIPPED": 3860}
    per_user = "SELECT DISTINCT count(*) FROM notify_outbox WHERE status = 'SENT' GROUP BY user_id"
    assert s.sql(per_user) == [(7,)]


def test_a_notification_that_reached_no_device_gives_its_place_back(stack):
    s = ready(stack(), daily_cap=1)
    s.emulator.fail("phone-1", "unregistered")
    assert send(s, "lost") == ("SKIPPED", "NO_TOKEN")
    register(s, 1, "new-phone")
    assert [send(s, "second"), send(s, "third")] == [SENT, CAPPED]


def test_opt_in_sends_only_after_consent_and_keeps_its_time(stack):
    s = ready(stack(), consent="opt_in")
    assert send(s, "before") == ("SKIPPED", "OPTED_OUT")
    call(s, "notify_set_preference", 1, "news", True)
    given = s.one("SELECT changed_at FROM notify_preferences(1)")
    call(s, "notify_set_preference", 1, "news", True)
    assert send(s, "after") == SENT
    assert given is not None
    assert s.one("SELECT changed_at FROM notify_preferences(1)") == given


def traces(s, text):
    """The tables of ours in which any row mentions the text."""
    tables = s.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'notify_ext'")
    found = "SELECT EXISTS (SELECT FROM notify_ext.{} t WHERE strpos(t::text, %s) > 0)"
    return {table for (table,) in tables if s.one(found.format(table), text)}


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_erase_leaves_nothing_of_the_user_in_any_table(stack, isolation):
    s = stack()
    eraser = s.connect()
    eraser.execute(f"BEGIN ISOLATION LEVEL {isolation}")
    eraser.execute("SELECT 1")  # its snapshot predates all of the user's rows
    s.sql("ALTER SEQUENCE notify_ext.message_id RESTART 987650000")
    define(s, daily_cap=5)
    define(s, "likes", digest="1 hour")
    define(s, "brief", keep="1 ms", dedupe_for="1 day")
    user = "jane-doe"
    register(s, user)
    call(s, "notify_set_preference", user, "news", True)
    call(s, "notify_set_user", user, locale="ko")
    assert send(s, "sent", user=user) == SENT
    call(s, "notify_mark_read", user)
    deferred_until(s, record(s, "gathering", user, "likes"))
    record(s, "old", user, "brief")
    wait_until(lambda: "remnant" in traces(s, "98765000"), "retention")
    holder = s.connect(autocommit=False)
    record(s, "contested", user, via=holder)
    record(s, "contested", user)
    by_name = {"device", "preference", "profile", "usage", "message", "standby"}
    assert traces(s, user) == by_name | {"digest_window", "digest_member"}
    assert traces(s, "98765000") >= {"work", "outcome", "read_mark", "remnant"}

    call(s, "notify_erase_user", user, via=eraser)
    eraser.execute("COMMIT")
    holder.rollback()

    assert traces(s, user) == traces(s, "98765000") == set()


def test_erase_spares_other_users_and_survives_a_request_under_way(stack):
    s = ready(stack(emulator={"latency_ms": 500}), users=2)
    mine, theirs = record(s, "mine", 1), record(s, "theirs", 2)
    s.wait_for_status(mine, "SENDING")
    call(s, "notify_erase_user", 1)
    assert finished(s, theirs) == SENT
    s.sender.stop()
    assert s.sql("SELECT user_id FROM notify_outbox UNION SELECT user_id FROM notify_devices") == [
        ("2",)
    ]
    assert s.sql("SELECT id FROM notify_ext.outcome") == [(theirs,)]
