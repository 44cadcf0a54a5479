"""Devices, preferences and daily caps, as they show in what is delivered."""

import datetime

from helpers import call, define, outcome, ready, record, record_many, register, titles, tokens
from stack import wait_until


def receivers(s):
    return [push.token for push in s.emulator.pushes()]


def test_a_token_moves_to_whoever_registered_it_last(stack):
    s = stack()
    define(s)
    register(s, "ana", "shared")
    register(s, "ben", "shared")
    for_ana, for_ben = record(s, "for ana", "ana"), record(s, "for ben", "ben")
    s.wait_until_drained()
    assert (outcome(s, for_ana), s.status(for_ben)) == (("SKIPPED", "NO_TOKEN"), "SENT")
    assert titles(s) == ["for ben"]


def test_only_the_owner_can_unregister_a_token(stack):
    s = ready(stack())
    assert call(s, "notify_unregister_device", 2, "phone-1") is False
    s.wait_for_status(record(s, "still signed in"), "SENT")
    assert call(s, "notify_unregister_device", 1, "phone-1") is True
    s.wait_for_status(record(s, "signed out"), "SKIPPED")
    assert titles(s) == ["still signed in"]


def test_a_logout_that_rolls_back_keeps_the_device(stack):
    s = ready(stack())
    logout = s.connect(autocommit=False)
    assert call(s, "notify_unregister_device", 1, "phone-1", via=logout) is True
    logout.rollback()
    s.wait_for_status(record(s, "k"), "SENT")


def test_a_token_that_fcm_reports_dead_is_removed_at_once(stack, broker):
    s = ready(stack(broker=broker))
    register(s, 1, "uninstalled")
    s.emulator.fail("uninstalled", "unregistered")
    s.wait_for_status(record(s, "first"), "SENT")
    assert tokens(s) == {"phone-1": "1"}
    s.wait_for_status(record(s, "second"), "SENT")
    assert [request.token for request in s.emulator.requests()].count("uninstalled") == 1


def test_a_token_that_is_not_refreshed_for_sixty_days_is_removed(stack):
    s = ready(stack(fake_clock=True, senders=0), users=2)
    s.postgres.advance_clock(datetime.timedelta(days=2))
    register(s, 2)
    s.postgres.advance_clock(datetime.timedelta(days=59))
    wait_until(lambda: "phone-1" not in tokens(s), "the stale token to go")
    assert tokens(s) == {"phone-2": "2"}


def test_a_category_is_on_until_its_user_switches_it_off(stack):
    s = ready(stack(), users=2)
    define(s, "offers")
    call(s, "notify_set_preference", 1, "news", False)
    record(s, "news for 1")
    record(s, "offers for 1", category="offers")
    record(s, "news for 2", user=2)
    s.wait_until_drained()
    assert sorted(titles(s)) == ["news for 2", "offers for 1"]
    call(s, "notify_set_preference", 1, "news", True)
    s.wait_for_status(record(s, "on again"), "SENT")


def test_preferences_and_devices_are_read_at_sending_not_at_recording(stack, broker):
    s = ready(stack(broker=broker, senders=0), users=1)
    unwanted, wanted = record(s, "k", user=1), record(s, "k", user=2)
    call(s, "notify_set_preference", 1, "news", False)
    register(s, 2)
    s.start_sender()
    s.wait_until_drained()
    assert (outcome(s, unwanted), s.status(wanted)) == (("SKIPPED", "OPTED_OUT"), "SENT")
    assert receivers(s) == ["phone-2"]


def zone_where_it_is_about_noon():
    """So that no day ends during a test."""
    return f"Etc/GMT{datetime.datetime.now(datetime.UTC).hour - 12:+d}"


def test_a_cap_holds_for_each_user_and_category_with_several_senders(stack, broker):
    s = stack(broker=broker, senders=3, time_zone=zone_where_it_is_about_noon())
    ready(s, users=20, daily_cap=2)
    define(s, "offers", 1)
    for batch in range(10):
        record_many(s, 40, f"news {batch}", users=20)
        record_many(s, 20, f"offers {batch}", users=20, category="offers")
    assert s.wait_until_drained() == {"SENT": 60, "SKIPPED": 540}
    got = sorted((push.token, push.title.split()[0]) for push in s.emulator.pushes())
    kinds = ("news", "news", "offers")
    assert got == sorted((f"phone-{user}", kind) for user in range(1, 21) for kind in kinds)


def test_a_cap_starts_again_at_local_midnight(stack, broker):
    s = stack(broker=broker, fake_clock=True, time_zone="Asia/Seoul")
    s.postgres.set_clock("2040-03-01T08:00+09:00")
    ready(s, daily_cap=1)
    define(s, "nudge", 1, on_cap="defer")
    s.wait_for_status(record(s, "morning"), "SENT")
    s.wait_for_status(record(s, "first nudge", category="nudge"), "SENT")

    s.postgres.set_clock("2040-03-01T23:00+09:00")  # A new day in UTC, but not in Seoul.
    deferred = record(s, "second nudge", category="nudge")
    s.wait_for_status(record(s, "night"), "SKIPPED")
    s.wait_for_status(deferred, "PENDING")
    assert titles(s) == ["morning", "first nudge"]

    s.postgres.set_clock("2040-03-02T00:00:01+09:00")
    s.wait_for_status(record(s, "next day"), "SENT")
    s.wait_for_status(deferred, "SENT")
