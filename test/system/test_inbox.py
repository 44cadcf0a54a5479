from datetime import timedelta

from helpers import call, define, ready, record, record_many
from stack import wait_until


def inbox(s, user=1, **named):
    query = "SELECT event_key FROM notify_inbox(%s, %s::bigint, %s::int)"
    return [key for (key,) in s.sql(query, user, named.get("before_id"), named.get("max_rows"))]


def test_it_shows_what_was_due_and_hides_what_the_user_was_not_meant_to_see(stack):
    s = ready(stack(), daily_cap=1)
    define(s, "muted")
    define(s, "transient", inbox=False)
    call(s, "notify_set_preference", 1, "muted", False)
    record(s, "sent")
    s.wait_until_drained()
    record(s, "capped")
    record(s, "no device", user=2)
    record(s, "opted out", category="muted")
    record(s, "not for the inbox", category="transient")
    record(s, "silent", silent=True)
    record(s, "no text", title=None)
    s.wait_until_drained()
    s.configure(enabled=False)
    record(s, "waiting")
    record(s, "will be opted out", category="muted")
    record(s, "cancelled")
    call(s, "notify_cancel", 1, "cancelled")
    s.sql("SELECT notify_record(1, 'news', 'future', 'x', send_at => now() + interval '1 day')")

    assert inbox(s) == ["waiting", "capped", "sent"]
    assert call(s, "notify_unread_count", 1) == 3
    assert inbox(s, 2) == ["no device"]


def test_pages_follow_each_other_newest_first(stack):
    s = ready(stack(senders=0))
    ids = record_many(s, 120)
    assert inbox(s) == [f"many:{n}" for n in range(119, 69, -1)]
    assert inbox(s, before_id=ids[70], max_rows=3) == ["many:69", "many:68", "many:67"]
    assert inbox(s, before_id=ids[0]) == []


def test_a_scheduled_row_comes_in_at_the_top(stack):
    s = ready(stack(senders=0, fake_clock=True))
    later = s.one("SELECT notify_record(1, 'news', 'later', 'x', send_at => now() + '1 hour')")
    record(s, "now")
    s.postgres.advance_clock(timedelta(hours=2))
    assert inbox(s) == ["later", "now"]
    assert inbox(s, before_id=later) == ["now"]


def test_no_call_reads_or_marks_another_users_rows(stack):
    s = ready(stack(senders=0))
    mine = [record(s, key) for key in "abc"]
    theirs = record(s, "theirs", user=2)
    mark = "SELECT notify_mark_read(1, %s::bigint[])"

    assert s.one(mark, [mine[0], theirs]) == 1
    assert s.one(mark, [mine[0]]) == s.one(mark, []) == 0
    assert inbox(s, before_id=theirs + 1) == ["c", "b", "a"]
    assert s.sql("SELECT read_at IS NOT NULL FROM notify_inbox(1)") == [(False,), (False,), (True,)]
    assert call(s, "notify_mark_read", 1) == 2
    assert [call(s, "notify_unread_count", user) for user in (1, 2)] == [0, 1]


def test_a_digest_is_one_row_and_an_expired_member_shows_no_placeholder(stack):
    s = ready(stack(fake_clock=True), digest="1 hour")
    soon = s.one("SELECT now() + '30 minutes'")
    record(s, "brief", title="{count} new", expires_at=soon)
    for key in ("folded", "newest"):
        record(s, key, title="{count} new")
    gathering = "SELECT count(*) FROM notify_outbox WHERE due_at > now()"
    wait_until(lambda: s.one(gathering) == 3, "the window")
    assert inbox(s) == []

    s.postgres.advance_clock(timedelta(hours=2))
    s.wait_until_drained()
    shown = s.sql("SELECT event_key, title FROM notify_inbox(1)")
    assert shown == [("newest", "2 new"), ("brief", "1 new")]
