"""Standbys, failover and logical replication."""

import contextlib

import psycopg
import pytest

from helpers import call, define, ready, record, register, titles
from server_helpers import WORKER, complaints, deliver, health
from stack import Postgres, wait_until


@pytest.fixture
def standby_of():
    with contextlib.ExitStack() as cleanup:

        def start(s):
            ours = {k: v for k, v in s.postgres.settings.items() if k.startswith("notify_ext.")}
            standby = Postgres(ours, standby_of=s.postgres)
            cleanup.callback(standby.close)
            return standby.start()

        yield start


def wait_for_replay(s, standby):
    position = s.one("SELECT pg_current_wal_lsn()::text")
    wait_until(lambda: standby.one("SELECT pg_last_wal_replay_lsn() >= %s", position), "replay")


def start_sender_for_both(s, standby):
    hosts = f"host={s.postgres.folder},{standby.folder} port=5432"
    s.start_sender(conninfo=f"{hosts} user=sender dbname=postgres target_session_attrs=read-write")


def test_a_standby_answers_queries_and_sends_nothing_until_promoted(stack, broker, standby_of):
    s = ready(stack(broker=broker, senders=0, enabled=False, lease="1h"))
    standby = standby_of(s)
    standby.reload({"notify_ext.enabled": True})
    record(s, "pending")
    wait_for_replay(s, standby)

    views = "SELECT relname FROM pg_class WHERE relkind = 'v' AND starts_with(relname, 'notify_')"
    rows = {view: standby.sql(f"TABLE {view}") for (view,) in standby.sql(views)}
    assert len(rows["notify_outbox"]) == 1 and rows["notify_health"][0][:2] == ("standby", True)
    assert standby.one("SELECT enabled FROM notify_preferences(1)")
    with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
        record(standby, "on the standby")
    assert standby.sql(WORKER) == []

    s.start_sender(conninfo=standby.conninfo("sender"))
    s.sender.wait_for_log("read-only")
    assert titles(s) == []
    s.postgres.stop()
    assert standby.one("SELECT pg_promote()")
    wait_until(lambda: titles(s) == ["pending"], "the row, with no new commit to wake anything")
    wait_until(lambda: health(standby, "relay")[0], "the worker")


def test_a_failover_that_loses_commits_leaves_the_topic_moving(stack, standby_of):
    s = ready(stack(broker=True, senders=0, lease="1h"))
    standby = standby_of(s)
    standby.stop()
    s.wait_for_status(record(s, "lost"), "PUBLISHED")
    s.postgres.stop()
    standby.start()
    assert standby.one("SELECT pg_promote()")
    start_sender_for_both(s, standby)
    for key in ("first", "second"):
        record(standby, key)
    wait_until(lambda: sorted(titles(s)) == ["first", "second"], "the new primary's rows")


def test_a_running_sender_follows_a_switchover(stack, broker, standby_of):
    s = ready(stack(broker=broker, senders=0, lease="1h"))
    standby = standby_of(s)
    start_sender_for_both(s, standby)
    deliver(s, "before")
    s.postgres.stop()
    assert standby.one("SELECT pg_promote()")
    assert record(standby, "before") is None
    record(standby, "after")
    wait_until(lambda: titles(s) == ["before", "after"], "the new primary's row")


def test_everything_works_under_a_publication_of_all_tables(stack):
    s = stack(broker=True, settings={"wal_level": "logical"})
    s.sql("CREATE PUBLICATION everything FOR ALL TABLES")
    s.sql("SELECT pg_create_logical_replication_slot('copy', 'pgoutput')")
    ready(s, users=2, daily_cap=5)
    define(s, daily_cap=6, keep="1 ms", dedupe_for="1 ms")
    register(s, 1)
    for enabled in (False, True):
        call(s, "notify_set_preference", 1, "news", enabled)
        call(s, "notify_set_user", 1, locale="en" if enabled else "ko")
    call(s, "notify_pause", "news")
    record(s, "stopped")
    record(s, "cancelled")
    call(s, "notify_cancel", 1, "cancelled")
    call(s, "notify_stop", "news")
    call(s, "notify_resume", "*")
    record(s, "sent")
    wait_until(lambda: titles(s) == ["sent"], "the push")
    call(s, "notify_unregister_device", 1, "phone-1")
    call(s, "notify_erase_user", 2)
    s.sql("UPDATE notify_ext.tally SET finished_at = finished_at - interval '1 hour'")
    leftovers = "SELECT FROM notify_ext.message UNION ALL SELECT FROM notify_ext.stop"
    wait_until(lambda: not s.sql(leftovers), "retention")

    changes = s.sql("""
        SELECT chr(get_byte(data, 0)) FROM pg_logical_slot_get_binary_changes(
            'copy', NULL, NULL, 'proto_version', '1', 'publication_names', 'everything')""")
    assert {"I", "U", "D"} <= {kind for (kind,) in changes}
    assert complaints(s) == []
