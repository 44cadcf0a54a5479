"""What upkeep removes and what it remembers, done by the worker or else by a sender."""

import datetime

import pytest

from helpers import call, define, ready, record, record_many, register, tokens
from server_helpers import complaints, deliver
from stack import wait_until


@pytest.fixture(params=["notify_ext", ""], ids=["worker", "no_worker"])
def s(request, stack):
    settings = {"shared_preload_libraries": request.param}
    return stack(fake_clock=True, device_max_age=0, settings=settings)


def advance(s, **length):
    s.postgres.advance_clock(datetime.timedelta(**length))


def rows(s, table):
    return s.one(f"SELECT count(*) FROM {table}")


def wait_for_rows(s, table, count):
    wait_until(lambda: rows(s, table) == count, lambda: f"{count} in {table}: {rows(s, table)}")


def keys(s):
    return [row[0] for row in s.sql("SELECT event_key FROM notify_outbox ORDER BY id")]


def test_content_goes_after_keep_and_a_lifetime_key_is_still_refused(s):
    ready(s)
    define(s, "long", keep="1 year")
    deliver(s, "badge", body="private words")
    deliver(s, "kept", category="long")
    s.wait_for_status(record(s, "skipped", user=2), "SKIPPED")
    s.wait_for_status(record(s, "dead", title=None), "DEAD")
    record(s, "unfinished", send_at="2999-01-01")
    record(s, "cancelled", send_at="2999-01-01")
    call(s, "notify_cancel", 1, "cancelled")
    call(s, "notify_mark_read", 1)
    counts = s.counts()
    advance(s, days=29)
    deliver(s, "recent")
    assert len(keys(s)) == 7

    advance(s, days=2)
    wait_until(lambda: keys(s) == ["kept", "unfinished", "recent"], lambda: keys(s))
    assert rows(s, "notify_ext.message m WHERE m::text ~ 'badge|private|cancelled'") == 0
    assert rows(s, "notify_ext.read_mark") == 1
    assert s.counts() == counts | {"SENT": 3}
    assert s.sql("SELECT step FROM notify_explain(1, 'badge')") == [("recorded",), ("removed",)]

    advance(s, days=3650)
    wait_until(lambda: keys(s) == ["unfinished"], lambda: keys(s))
    wait_for_rows(s, "notify_stats", 0)
    assert s.counts() == counts | {"SENT": 3}
    assert [record(s, "badge"), record(s, "dead"), record(s, "skipped", user=2)] == [None] * 3
    deliver(s, "cancelled")


def test_a_key_is_refused_until_dedupe_for_has_passed_and_then_leaves_nothing(s):
    ready(s, keep="1 day", dedupe_for="7 days")
    ids = record_many(s, 2500)
    s.wait_until_drained()
    advance(s, days=6)
    wait_for_rows(s, "notify_ext.outcome", 0)
    assert record_many(s, 2500) == [None] * len(ids)

    advance(s, days=2)
    wait_for_rows(s, "notify_ext.message", 0)
    assert rows(s, "notify_ext.remnant") == 0
    deliver(s, "many:0")
    assert not complaints(s)


def test_a_key_that_is_free_before_keep_leaves_its_row_to_be_read(s):
    ready(s, keep="7 days", dedupe_for="1 day")
    first = deliver(s, "daily")
    advance(s, days=2)
    second = deliver(s, "daily")
    assert s.sql("SELECT DISTINCT id FROM notify_explain(1, 'daily') ORDER BY 1") == [
        (first,),
        (second,),
    ]
    advance(s, days=6)
    wait_until(lambda: s.sql("SELECT id FROM notify_ext.message") == [(second,)], "retention")


def test_a_dedupe_for_that_is_set_later_frees_the_space_of_old_keys(s):
    ready(s, keep="1 day")
    define(s, "badge", keep="1 day")
    deliver(s, "lifetime", category="badge")
    record_many(s, 2500)
    s.wait_until_drained()
    advance(s, days=10)
    wait_for_rows(s, "notify_ext.outcome", 0)
    assert rows(s, "notify_ext.message") == 2501

    define(s, dedupe_for="7 days")
    wait_for_rows(s, "notify_ext.message", 1)
    wait_for_rows(s, "notify_ext.key_search", 0)
    assert record(s, "lifetime", category="badge") is None


def test_a_dedupe_for_that_is_cleared_keeps_the_keys_for_ever(s):
    ready(s, keep="1 day", dedupe_for="7 days")
    deliver(s, "old")
    advance(s, days=2)
    wait_for_rows(s, "notify_outbox", 0)
    define(s, clear=["dedupe_for"])
    deliver(s, "new")
    advance(s, days=30)
    wait_for_rows(s, "notify_outbox", 0)
    assert record(s, "old") is None


def test_a_locked_row_or_table_holds_up_no_other_cleanup(s):
    ready(s, keep="1 day")
    locked = deliver(s, "locked")
    deliver(s, "free")
    app = s.connect(autocommit=False)
    app.execute("SELECT FROM notify_ext.message WHERE id = %s FOR UPDATE", [locked])
    app.execute("LOCK notify_ext.tally_hour")
    advance(s, days=2)
    wait_until(lambda: keys(s) == ["locked"], lambda: keys(s))
    app.rollback()
    wait_for_rows(s, "notify_outbox", 0)
    wait_for_rows(s, "notify_ext.tally", 0)


def test_cleanup_goes_on_with_the_gate_off_and_takes_stale_devices(s):
    ready(s, keep="1 day")
    deliver(s, "old")
    s.configure(enabled=False, device_max_age="60d")
    advance(s, days=59)
    register(s, 2)
    advance(s, days=2)
    wait_until(lambda: tokens(s) == {"phone-2": "2"} and not keys(s), "cleanup")


def test_one_transaction_removes_a_small_batch(stack):
    s = ready(stack(fake_clock=True, settings={"shared_preload_libraries": ""}), keep="1 day")
    record_many(s, 2500)
    s.wait_until_drained()
    s.sender.stop()
    advance(s, days=2)
    steps = [(s.one("SELECT notify_ext.tidy()"), rows(s, "notify_outbox")) for _ in range(4)]
    assert steps == [(True, 1500), (True, 500), (True, 0), (False, 0)]


def test_under_steady_load_autovacuum_keeps_the_tables_at_a_steady_size(stack):
    s = stack(fake_clock=True, settings={"autovacuum_naptime": 1}, emulator={"log": "none"})
    ready(s, users=100, keep="1 hour", dedupe_for="1 hour")
    tables = "FROM pg_stat_user_tables WHERE relname IN ('work', 'message', 'outcome')"
    vacuumed = f"SELECT bool_and(n_tup_del >= %s AND n_dead_tup < 10500) {tables}"
    sizes = []
    for hour in range(4):
        record_many(s, 11_000, f"hour {hour}", users=100)
        s.wait_until_drained()
        sizes.append(s.one(f"SELECT sum(pg_total_relation_size(relid)) {tables}"))
        advance(s, hours=2)
        wait_for_rows(s, "notify_ext.message", 0)
        wait_until(lambda hour=hour: s.one(vacuumed, 11_000 * (hour + 1)), "autovacuum")
    assert sizes[-1] < 2 * sizes[0], sizes
