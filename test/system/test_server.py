"""What a DBA does to a server works with notify_ext loaded, and delivery goes on."""

import contextlib
import shutil
import signal

import psycopg
import pytest

from helpers import (
    call,
    define,
    delivered_ids,
    ready,
    record,
    record_many,
    register,
    round_trip,
    titles,
)
from sender_helpers import metrics
from server_helpers import complaints, deliver, steady_load, wait_for_health, worker
from stack import installation, wait_until
from stack.process import Process

TABLES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relnamespace = 'notify_ext'::regnamespace AND relkind = 'r'"""


def test_a_frozen_or_dead_broker_holds_up_no_shutdown_and_no_drop_database(stack, own_broker):
    s = ready(stack(broker=own_broker))
    deliver(s, "connected")
    for fault, mode in ((own_broker.freeze, "fast"), (own_broker.kill, "smart")):
        fault()
        record_many(s, 3000, key=mode)
        s.sql("SET statement_timeout = '10s'")
        s.sql("CREATE DATABASE other")
        s.sql("DROP DATABASE other")
        if mode == "smart":
            s.sender.stop()
        assert s.postgres.stop(mode, timeout=5) == 0
        s.postgres.start()
    wait_for_health(s, "kafka", "no broker answers")
    assert s.postgres.stop("fast", timeout=5) == 0


def test_an_absent_synchronous_standby_holds_up_pushes_but_no_shutdown(stack, broker):
    s = ready(stack(broker=broker, senders=0, enabled=False, lease="1s"))
    notification = record(s, "waits")
    s.postgres.restart(settings={"synchronous_standby_names": "absent"})
    s.configure(enabled=True)
    s.start_sender()
    waiting = "SELECT usename, query FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    wait_until(lambda: "claim" in str(s.sql(waiting)), lambda: f"the claim: {s.sql(waiting)}")
    assert {user for user, _ in s.sql(waiting)} == {"sender"}
    assert titles(s) == []
    assert s.postgres.stop("fast", timeout=5) == 0
    s.postgres.settings["synchronous_standby_names"] = None
    s.postgres.start()
    s.wait_for_status(notification, "SENT")


def test_the_extension_can_be_dropped_and_made_again_under_a_backlog(stack, broker):
    s = ready(stack(broker=broker, lease="1h"), users=50)
    pid = worker(s)
    record_many(s, 10000, users=50)
    wait_until(lambda: s.emulator.stats()["delivered"], "delivery to start")
    s.sql("DROP EXTENSION notify_ext")
    s.sender.wait_for_log("CREATE EXTENSION notify_ext")
    s.sql("CREATE EXTENSION notify_ext")
    record(ready(s), "afresh")
    wait_until(lambda: "afresh" in titles(s), "the new notification")
    assert worker(s) == pid


def test_a_late_answer_does_not_settle_another_notification_that_has_its_id(stack):
    s = ready(stack())
    s.emulator.fail("phone-1", "ok", times=1, latency_ms=2000)
    reused = record(s, "old")
    wait_until(lambda: titles(s), "the push")
    with s.connect(autocommit=False) as session:
        session.execute("DROP EXTENSION notify_ext; CREATE EXTENSION notify_ext")
        call(s, "notify_define_category", "news", None, via=session)
        call(s, "notify_pause", "news", via=session)
        register(s, via=session)
        assert record(s, "new", via=session) == reused
    wait_until(lambda: metrics(s.sender)["notifications_leased"] == 0, "the late answer")
    call(s, "notify_resume", "news")
    s.wait_for_status(reused, "SENT")
    assert titles(s) == ["old", "new"]


def test_vacuum_full_and_reindex_under_load_lose_nothing(stack, broker):
    s = ready(stack(broker=broker, lease="1h"), users=20, daily_cap=10**6)
    with steady_load(s, users=20) as ids:
        wait_until(lambda: titles(s), "delivery to start")
        for (table,) in s.sql(TABLES):
            s.sql(f"VACUUM FULL {table}")
            s.sql(f"REINDEX TABLE {table}")
    s.wait_until_drained()
    assert delivered_ids(s) == sorted(ids)


def test_a_dbas_own_indexes_stay_right_through_concurrent_rebuilds(stack, broker):
    s = ready(stack(broker=broker, lease="1h"), users=20, daily_cap=10**6)
    s.sql("""
        CREATE EXTENSION amcheck;
        CREATE FUNCTION by_sql(n bigint) RETURNS bigint IMMUTABLE LANGUAGE sql
            AS 'SELECT max(i) FROM generate_series(n, n) i';
        CREATE FUNCTION by_plpgsql(n bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN (SELECT n + 1); END'""")
    with steady_load(s, users=20) as ids:
        for index in (
            "message (lower(title)) WHERE user_id <> '7'",
            "message USING gin (to_tsvector('simple', title))",
            "work (by_sql(id), state) WHERE state <> 'p'",
            "outcome (by_plpgsql(id))",
            "usage (used)",
        ):
            s.sql(f"CREATE INDEX CONCURRENTLY ON notify_ext.{index}")
        wait_until(lambda: titles(s), "delivery")
        for _ in range(2):
            for table in ("message", "work", "outcome", "usage", "category", "device"):
                s.sql(f"REINDEX TABLE CONCURRENTLY notify_ext.{table}")
        check = """
            SELECT count(bt_index_check(c.oid, heapallindexed => true))
            FROM pg_class c JOIN pg_am a ON a.oid = c.relam
            WHERE relnamespace = 'notify_ext'::regnamespace AND amname = 'btree'"""
        assert s.one(check) > 20
    s.wait_until_drained()
    assert s.one(check) > 20
    assert delivered_ids(s) == sorted(ids)


def test_a_session_that_has_recorded_follows_a_new_index_and_a_new_category(stack):
    s = ready(stack(senders=0))
    app = s.connect()
    record(s, "before", via=app)
    s.sql("CREATE INDEX CONCURRENTLY by_title ON notify_ext.message (title)")
    s.sql("DELETE FROM notify_ext.category")
    define(s)
    record(s, "after", via=app)
    s.sql("SET enable_seqscan = off")
    assert s.sql("SELECT category::text FROM notify_outbox WHERE title = 'after'") == [("news",)]
    s.sql("CREATE EXTENSION amcheck; SELECT bt_index_check('notify_ext.by_title', true)")


def test_a_cap_holds_while_an_old_snapshot_keeps_every_version_of_its_counter(stack):
    s = ready(stack(senders=2), users=3, daily_cap=700)
    s.connect(autocommit=False).execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    record_many(s, 3000, users=3)
    assert s.wait_until_drained() == {"SENT": 2100, "SKIPPED": 900}
    assert s.sql("SELECT used FROM notify_ext.usage") == [(700,)] * 3
    s.sql("CREATE EXTENSION amcheck; SELECT bt_index_check('notify_ext.usage_key', true)")


def test_truncating_every_table_gives_a_fresh_start(stack, broker):
    s = ready(stack(broker=broker, lease="1h"), users=50)
    record_many(s, 10000, users=50)
    wait_until(lambda: s.emulator.stats()["delivered"], "delivery to start")
    s.sql("TRUNCATE " + ", ".join(table for (table,) in s.sql(TABLES)))
    deliver(ready(s), "many:0")
    assert s.counts() == {"SENT": 1}


def test_a_database_that_is_not_utf8_is_refused(stack):
    s = stack(create_extension=False)
    s.sql("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    s.postgres.use_database("latin")
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="UTF8 .* LATIN1"):
        s.sql("CREATE EXTENSION notify_ext")


def test_a_client_in_another_encoding_is_understood(stack):
    s = ready(stack())
    session = s.connect()
    session.execute("SET client_encoding = 'EUC_KR'")
    s.wait_for_status(record(s, "안녕", via=session), "SENT")
    assert titles(s) == ["안녕"]


def test_a_prepared_transaction_sends_when_it_commits_even_after_a_restart(stack, broker):
    s = ready(stack(broker=broker, lease="1h", settings={"max_prepared_transactions": 2}))
    for name in ("kept", "dropped"):
        s.sql("BEGIN")
        record(s, name)
        s.sql(f"PREPARE TRANSACTION '{name}'")
    assert record(s, "kept", title="duplicate") is None
    s.postgres.restart()
    round_trip(s)
    assert titles(s) == ["marker"]
    s.sql("ROLLBACK PREPARED 'dropped'")
    s.sql("COMMIT PREPARED 'kept'")
    wait_until(lambda: not s.sql("TABLE notify_ext.standby"), "the duplicate to be dropped")
    assert s.wait_until_drained() == {"SENT": 2}
    assert titles(s) == ["marker", "kept"]


@pytest.mark.crashes_server
def test_a_crash_cannot_take_back_a_row_whose_push_went_out(stack, broker):
    lazy = {"synchronous_commit": False, "wal_writer_delay": "10s", "bgwriter_lru_maxpages": 0}
    s = ready(stack(broker=broker, settings=lazy))
    s.emulator.set_latency(5000)  # No settle follows the claim.
    notification = record(s, "phantom")
    wait_until(lambda: titles(s), "the push")
    s.postgres.restart("immediate")
    assert s.one("SELECT id FROM notify_outbox WHERE event_key = 'phantom'") == notification


def test_app_and_senders_work_through_pgbouncer_in_transaction_mode(stack, broker):
    s = ready(stack(broker=broker, senders=0, lease="1h"), users=20)
    folder = s.postgres.folder
    (folder / "users").write_text('"postgres" ""\n"sender" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={folder} port=5432\n"
        f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\npool_mode = transaction\n"
        f"auth_type = trust\nauth_file = {folder}/users\ndefault_pool_size = 4\n"
        "server_round_robin = 1\n"
        "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
    )
    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
    bouncer = Process("pgbouncer", s.folder / "pgbouncer.log")
    bouncer.spawn([program, folder / "pgbouncer.ini"], setpriv=installation.setpriv_flags())
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(bouncer.end_with, signal.SIGKILL)
        bouncer.wait_for_log("process up")
        pooled = f"host={folder} port=6432 dbname=postgres user="
        for _ in range(2):
            s.start_sender(conninfo=pooled + "sender")
        app = psycopg.connect(pooled + "postgres", autocommit=True, prepare_threshold=None)
        cleanup.callback(app.close)
        define(s, daily_cap=5)
        for n in range(200):
            record(s, f"n{n}", 1 + n % 20, via=app)
        assert s.wait_until_drained() == {"SENT": 100, "SKIPPED": 100}
        assert len(titles(s)) == 100
        assert complaints(s) == []
