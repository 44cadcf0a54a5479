"""The background worker's life, in servers that are not set up as it would like."""

import re
import signal
from pathlib import Path

import psycopg
import pytest

from helpers import delivered_ids, ready, record, record_many, titles
from server_helpers import WORKER, complaints, deliver, health, steady_load, wait_for_health, worker
from stack import wait_until


def test_the_worker_waits_quietly_for_the_extension(stack):
    s = stack(broker=True, create_extension=False)
    pid = worker(s)
    s.sql("CREATE SCHEMA notify_ext")
    rounds = "SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()"
    with s.connect(autocommit=False) as watcher:  # One transaction, so it adds none of its own.
        watcher.execute("SET stats_fetch_consistency = none")
        before = watcher.execute(rounds).fetchone()[0]
        wait_until(lambda: watcher.execute(rounds).fetchone()[0] > before + 6, "a few rounds")
    s.sql("DROP SCHEMA notify_ext; CREATE EXTENSION notify_ext")
    s.wait_for_status(record(ready(s), "first"), "PUBLISHED")
    assert worker(s) == pid
    assert complaints(s) == []


@pytest.mark.parametrize("how", ["pg_terminate_backend", "pg_cancel_backend"])
def test_ending_the_worker_under_load_loses_and_repeats_nothing(stack, how):
    s = ready(stack(broker=True, lease="1h"), users=20)
    with steady_load(s, users=20) as ids:
        wait_until(lambda: titles(s), "delivery to start")
        s.sql(f"SELECT {how}(%s)", worker(s))
        deliver(s, "after")
    s.wait_until_drained()
    assert set(ids) < set(delivered_ids(s))
    assert len(delivered_ids(s)) == len(ids) + 1


def test_delivery_resumes_after_the_database_is_dropped_by_force_and_made_again(stack):
    s = ready(stack(broker=True, database="shop", lease="1h"))
    deliver(s, "before")
    bystander = s.postgres.connect(database="postgres")
    bystander.execute("DROP DATABASE shop WITH (FORCE)")
    s.postgres.wait_for_log('notify_ext relay: FATAL:  database "shop" does not exist')
    bystander.execute("CREATE DATABASE shop")
    bystander.close()
    s.postgres.use_database("shop")
    s.sql("CREATE EXTENSION notify_ext")
    deliver(ready(s), "after")
    assert titles(s) == ["before", "after"]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"max_worker_processes": 0}, "raise max_worker_processes"),
        ({"shared_preload_libraries": ""}, "Add notify_ext to shared_preload_libraries"),
        ({"notify_ext.database": "template1"}, "Set notify_ext.database = 'postgres'"),
    ],
    ids=["no_free_slot", "no_preload", "another_database"],
)
def test_without_a_worker_health_says_why_and_senders_do_its_work(stack, settings, advice):
    s = ready(stack(broker=True, settings=settings, lease="1s"))
    ok, detail = health(s, "relay")
    assert not ok and advice in detail
    deliver(s, "plain")
    holder = s.connect(autocommit=False)
    record(s, "contested", via=holder)
    assert record(s, "contested") is None
    holder.rollback()
    wait_until(lambda: titles(s) == ["plain", "contested"], "the standby copy")


def test_settings_of_the_database_do_not_disturb_delivery(stack, broker):
    s = stack(broker=broker, senders=0, lease="1h")
    ready(s, users=20, daily_cap=10)
    s.sql("""
        CREATE SCHEMA trap;
        CREATE FUNCTION trap.now() RETURNS timestamptz
            LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END';
        GRANT USAGE ON SCHEMA trap TO PUBLIC""")
    for setting in (
        "search_path = trap, pg_catalog",
        "default_transaction_isolation = serializable",
        "synchronous_commit = off",
        "timezone = 'Pacific/Kiritimati'",
        "datestyle = 'SQL, DMY'",
        "intervalstyle = sql_standard",
        "bytea_output = escape",
        "standard_conforming_strings = off",
        "statement_timeout = '400ms'",
        "lock_timeout = '1ms'",
    ):
        s.sql(f"ALTER DATABASE postgres SET {setting}")
    s.sql("ALTER ROLE postgres SET default_transaction_read_only = on")
    s.sql("ALTER ROLE postgres SET role = notify_monitor")
    s.sql("ALTER DATABASE postgres SET role = notify_sender")
    old = worker(s)
    s.sql("SELECT pg_terminate_backend(%s)", old)
    s.start_sender()
    s.start_sender()
    worker(s, other_than=old)
    record_many(s, 400, users=20)
    assert s.wait_until_drained() == {"SENT": 200, "SKIPPED": 200}
    s.sql("UPDATE notify_ext.tally SET finished_at = finished_at - interval '1 hour'")
    wait_until(lambda: not s.sql("TABLE notify_ext.tally"), "upkeep")
    assert [line for line in complaints(s) if "terminating" not in line] == []


def test_no_signal_can_land_on_a_thread_of_the_kafka_client(stack):
    s = ready(stack(broker=True, lease="1h"), users=20)
    deliver(s, "connected")
    pid = worker(s)
    threads = [task for task in Path(f"/proc/{pid}/task").iterdir() if task.name != str(pid)]
    assert len(threads) >= 3
    for thread in threads:
        blocked = int(re.search(r"SigBlk:\s*(\w+)", (thread / "status").read_text())[1], 16)
        for name in ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM", "URG"):
            assert blocked >> (signal.Signals[f"SIG{name}"] - 1) & 1, (thread, name)
    with steady_load(s, users=20) as ids:
        for retries in range(20):
            s.configure(max_retries=retries)
    assert s.wait_until_drained() == {"SENT": len(ids) + 1}
    assert worker(s) == pid


def test_the_workers_writes_reach_the_statistics_that_autovacuum_reads(stack):
    s = ready(stack(broker=True, senders=0))
    record_many(s, 50)
    updates = "SELECT pg_stat_get_tuples_updated('notify_ext.work'::regclass)"
    wait_until(lambda: s.one(updates) == 50, lambda: f"50 updates; there are {s.one(updates)}")


def test_a_senders_writes_reach_them_too(stack):
    s = ready(stack())
    record_many(s, 50)
    deletes = "SELECT pg_stat_get_tuples_deleted('notify_ext.work'::regclass)"
    wait_until(lambda: s.one(deletes) == 50, lambda: f"50 deletes; there are {s.one(deletes)}")


def test_an_idle_pipeline_holds_back_no_vacuum(stack, broker):
    s = ready(stack(broker=broker))
    deliver(s, "first")
    # Sampled: a waiting claim that kept its snapshot would be seen nearly every time.
    holding = """
        SELECT count(*) FROM pg_stat_activity
        WHERE wait_event_type = 'Extension'
          AND (backend_xmin IS NOT NULL OR backend_xid IS NOT NULL)"""
    assert sorted(s.one(holding) for _ in range(101))[50] == 0


def test_the_pipeline_idles_while_library_and_extension_differ_in_version(stack, broker):
    s = ready(stack(broker=broker, lease="1h"))
    deliver(s, "before")
    pid = worker(s)
    set_version = "UPDATE pg_extension SET extversion = %s WHERE extname = 'notify_ext'"
    version = s.one("SELECT extversion FROM pg_extension WHERE extname = 'notify_ext'")
    s.sql(set_version, "9.9.9")
    wait_for_health(s, "relay", "ALTER EXTENSION notify_ext UPDATE")
    s.sender.wait_for_log("9.9.9")
    waiting = record(s, "during")
    assert s.status(waiting) == "PENDING"
    s.sql(set_version, version)
    s.wait_for_status(waiting, "SENT")
    assert s.one(WORKER) == pid


def test_a_table_of_another_shape_is_refused_and_never_read(stack):
    s = ready(stack(broker=True))
    deliver(s, "before")
    pid = worker(s)
    s.sql("ALTER TABLE notify_ext.work ADD COLUMN newer integer")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="notify_ext.work"):
        record(s, "during")
    s.postgres.wait_for_log("WARNING:  notify_ext: table notify_ext.work is not as version")
    assert s.one(WORKER) == pid
