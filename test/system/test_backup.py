"""pg_dump and restore keep everything, and the copy sends nothing until it is told to."""

import pytest

from helpers import call, define, delivered_ids, ready, record, record_many, titles
from server_helpers import client, complaints, deliver, health
from stack import wait_until

DUMPED = """
    SELECT oid::regclass::text, relkind FROM pg_class
    WHERE relnamespace = 'notify_ext'::regnamespace AND relkind IN ('r', 'S')
      AND relpersistence = 'p' AND relname <> 'installation'"""


def contents(s):
    columns = {"r": "t::text", "S": "last_value, is_called"}
    return {
        name: sorted(s.sql(f"SELECT {columns[kind]} FROM {name} t")) for name, kind in s.sql(DUMPED)
    }


def fill(s):
    """Leaves rows in every state, and then brings the database to rest."""
    ready(s, users=4, daily_cap=2)
    deliver(s, "sent", data={"a": "b"}, body="tab\t, newline\n, \\. and 한글")
    s.wait_for_status(record(s, "no text", title=None), "DEAD")
    call(s, "notify_set_preference", 4, "news", False)
    call(s, "notify_set_user", 4, time_zone="Asia/Seoul")
    s.emulator.fail("phone-2", "hang")
    s.wait_for_status(record(s, "in flight", 2), "SENDING")
    s.sender.kill()
    s.wait_for_status(record(s, "published", 3), "PUBLISHED")
    define(s, "paused")
    call(s, "notify_pause", "paused")
    record(s, "pending", category="paused")
    s.sql("UPDATE notify_ext.tally SET finished_at = finished_at - interval '1 minute'")
    wait_until(lambda: not s.sql("TABLE notify_ext.tally"), "the counts to be rolled up")


@pytest.mark.parametrize("form", ["plain", "parallel"])
def test_a_restored_dump_has_every_row_and_sends_only_once_resumed(stack, form):
    old = stack(broker=True, lease="1h")
    fill(old)
    new = stack(broker=True, create_extension=False, lease="1s")
    new.sql("CREATE ROLE notify_sender; CREATE ROLE sender LOGIN IN ROLE notify_sender")
    new.start_sender()  # It is there while the rows arrive.
    dump = old.folder / "dump"
    if form == "plain":
        client(old, "pg_dump", "--file", dump)
        client(new, "psql", "-X", "--set=ON_ERROR_STOP=1", "--file", dump)
    else:
        client(old, "pg_dump", "--format=directory", "--jobs=3", "--file", dump)
        client(new, "pg_restore", "--exit-on-error", "--jobs=3", "--dbname=postgres", dump)

    wait_until(lambda: health(new, "sender")[0], "the sender to find the extension")
    first = new.one("SELECT seen_at FROM notify_ext.sender")
    wait_until(lambda: new.one("SELECT seen_at FROM notify_ext.sender") > first, "a lease to pass")
    assert contents(new) == contents(old)
    ok, detail = health(new, "pauses")
    assert not ok and "notify_resume('*')" in detail

    define(new, "added")
    assert record(new, "sent") is None
    assert record(new, "new") > old.one("SELECT max(id) FROM notify_outbox")
    record(new, "over the cap")
    assert call(new, "notify_resume", "news") == 0
    assert titles(new) == []

    assert call(new, "notify_resume", "*") == 5
    assert new.wait_until_drained() == {"SENT": 5, "SKIPPED": 1, "DEAD": 1}
    assert sorted(titles(new)) == ["in flight", "new", "pending", "published"]


def fill_the_rest(s):
    """Puts a row in each table that `fill` leaves empty, and in a server with no worker."""
    s.sql("CREATE EXTENSION pg_cron")
    call(s, "notify_schedule", "nightly", "SELECT 1", at="{03:00}")
    s.postgres.restart(settings={"notify_ext.database": "template1"})
    record(s, "cancelled")
    call(s, "notify_cancel", 1, "cancelled")
    record(s, "contested", via=s.connect(autocommit=False))
    record(s, "contested")
    define(s, "stopped")
    define(s, "stopped", dedupe_for="1 year")
    record(s, "stopped", category="stopped")
    call(s, "notify_stop", "stopped")


@pytest.mark.needs("pg_cron")
def test_a_dump_keeps_every_table(stack):
    s = ready(stack(broker=True, lease="1h"))
    define(s, "brief", keep="1 second", dedupe_for="1 year")
    deliver(s, "emptied", category="brief")
    call(s, "notify_define_template", "greeting", "*", "Hello, {name}")
    define(s, "likes", digest="1 hour")
    for key in ("first", "second"):
        record(s, key, category="likes")
    for table in ("remnant", "digest_member"):
        wait_until(lambda table=table: s.sql(f"TABLE notify_ext.{table}"), table)
    fill(s)
    call(s, "notify_mark_read", 1)
    fill_the_rest(s)
    before = contents(s)
    assert [name for name, rows in before.items() if not rows] == []

    client(s, "pg_dump", "--format=custom", "--file", s.folder / "dump")
    new = stack(create_extension=False, settings={"notify_ext.database": "template1"})
    client(new, "pg_restore", "--exit-on-error", "--dbname=postgres", s.folder / "dump")
    assert contents(new) == before


def test_a_dump_taken_during_delivery_stalls_nothing_and_loses_nothing(stack):
    old = ready(stack(senders=0), users=100)
    ids = record_many(old, 3000, users=100)
    old.start_sender(max_rate=1500)
    wait_until(lambda: old.counts().get("SENT"), "delivery to start")
    client(old, "pg_dump", "--format=custom", "--file", old.folder / "dump")
    assert old.wait_until_drained() == {"SENT": 3000}
    assert complaints(old) == []

    new = stack(create_extension=False, lease="1s")
    client(new, "pg_restore", "--exit-on-error", "--dbname=postgres", old.folder / "dump")
    owed = [row[0] for row in new.sql("SELECT id FROM notify_outbox WHERE status <> 'SENT'")]
    assert len(owed) + new.counts()["SENT"] == len(ids)
    call(new, "notify_resume", "*")
    new.start_sender(conninfo=new.postgres.conninfo())
    assert new.wait_until_drained() == {"SENT": 3000}
    assert delivered_ids(new) == sorted(owed)


def test_restoring_over_the_live_database_pauses_it_too(stack):
    s = ready(stack(senders=0))
    record(s, "was sent after the dump")
    client(s, "pg_dump", "--format=custom", "--file", s.folder / "dump")
    s.start_sender()
    s.wait_until_drained()
    client(s, "pg_restore", "--clean", "--exit-on-error", "--dbname=postgres", s.folder / "dump")
    wait_until(lambda: health(s, "sender")[0], "the sender to find the extension")
    assert s.counts() == {"PENDING": 1}
    assert call(s, "notify_stop", "*") == 1
    call(s, "notify_resume", "*")
    deliver(s, "new")
    assert titles(s) == ["was sent after the dump", "new"]
