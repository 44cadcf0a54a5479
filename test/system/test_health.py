"""Causes each problem that notify_health names, and reads its row.

Schedules are in test_schedules.py, a missing worker in test_worker.py, a restore in test_backup.py.
"""

import datetime

import pytest

from helpers import call, define, ready, record, record_many, register
from sender_helpers import health, wait_for_ok, wait_for_problem
from server_helpers import deliver, worker
from stack import wait_until

COMPONENTS = [
    *("gate", "relay", "kafka", "sender", "fcm"),
    *("urgent lane", "bulk lane", "pauses", "schedules", "vacuum"),
]


def broken(s):
    return [row[0] for row in s.sql("SELECT component FROM notify_health WHERE NOT ok")]


def wait_for_broken(s, *components):
    wait_until(lambda: broken(s) == list(components), lambda: s.sql("TABLE notify_health"))


def advance(s, **length):
    s.postgres.advance_clock(datetime.timedelta(**length))


def test_a_healthy_system_is_all_ok_and_writes_no_wal_while_idle(stack, broker):
    s = ready(stack(broker=broker, fake_clock=True, settings={"autovacuum": False}))
    deliver(s, "first")
    advance(s, minutes=1)
    wait_until(lambda: not s.sql("TABLE notify_ext.tally"), "upkeep to finish")
    wait_for_broken(s)
    monitor = s.connect()
    monitor.execute("SET ROLE notify_monitor")
    rows = monitor.execute("TABLE notify_health").fetchall()
    assert [row[:2] for row in rows] == [(component, True) for component in COMPONENTS]
    assert (s.brokers or "no broker") in health(s, "kafka")[1]

    position = s.one("SELECT pg_current_wal_insert_lsn()::text")
    beats = set()
    wait_until(
        lambda: beats.add(s.one("SELECT seen_at FROM notify_ext.sender")) or len(beats) > 3,
        "three heartbeats",
    )
    # A heartbeat writes a commit record. The rest allows for a page image from pruning a catalog.
    assert s.one("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", position) < 20_000


def test_the_gate_says_how_to_open_it(stack):
    s = stack(enabled=False)
    wait_for_broken(s, "gate")
    for statement in health(s, "gate")[1].split(". Run ")[1].split(", then "):
        s.sql(statement)
    wait_for_broken(s)


def test_a_stuck_worker_is_named_by_its_process(stack):
    s = stack(fake_clock=True, senders=0)
    pid = worker(s)
    wait_for_ok(s, "relay")
    with s.postgres.frozen(pid):
        advance(s, minutes=5)
        assert health(s, "relay") == (
            False,
            f"the worker has been stuck for 5 min. Run SELECT pg_terminate_backend({pid}); "
            "it restarts",
        )
    wait_for_ok(s, "relay")


def test_kafka_shows_its_last_error_in_the_database_that_it_concerns(stack):
    s = stack(broker=True, senders=0)
    wait_for_ok(s, "kafka")
    s.configure(kafka_config_file=s.postgres.folder / "missing.properties")
    wait_for_problem(s, "kafka", "missing.properties")
    assert "senders take rows from Postgres" in health(s, "kafka")[1]

    s.postgres.create_database("other")
    s.postgres.use_database("other")
    s.sql("CREATE EXTENSION notify_ext")
    assert broken(s) == ["relay", "sender"]
    assert 'the worker serves database "postgres"' in health(s, "relay")[1]


def test_a_sender_that_dies_is_missed(stack):
    s = stack(fake_clock=True)
    wait_for_broken(s)
    s.sender.kill()
    advance(s, hours=3, seconds=1)
    wait_for_broken(s, "sender")
    assert "heard from 3 h ago. Start notify-sender" in health(s, "sender")[1]


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ("quota-exceeded", "lower --max-rate"),
        ("third-party-auth", "upload a valid APNs"),
        ("permission-denied", "grant the service account"),
    ],
)
def test_fcm_trouble_comes_with_its_remedy(stack, answer, advice):
    s = stack(retry_base="100ms")
    define(s)
    register(s, platform="ios")
    s.emulator.fail("*", answer, retry_after=1)
    record_many(s, 5)
    wait_for_problem(s, "fcm", advice)
    s.emulator.clear_rules()
    assert s.wait_until_drained() == {"SENT": 5}
    wait_for_broken(s)


def test_senders_with_the_same_bad_credentials_say_it_once(stack):
    s = stack(senders=0)
    s.emulator.fail_token_endpoint("invalid-grant")
    for sender in (s.start_sender(), s.start_sender()):
        wait_for_problem(s, "fcm", f":{sender.pid}")
    assert health(s, "fcm")[1].count("there is no access token") == 1


@pytest.mark.parametrize("lane", ["urgent", "bulk"])
def test_a_lane_is_late_by_its_oldest_due_row_alone(stack, broker, lane):
    s = ready(stack(broker=broker, fake_clock=True, senders=0), lane=lane)
    define(s, "held", lane=lane)
    call(s, "notify_pause", "held")
    record(s, "paused", category="held")
    record(s, "future", send_at="2999-01-01")
    advance(s, hours=1)
    assert health(s, f"{lane} lane") == (True, "nothing is due")

    record(s, "due")
    advance(s, seconds=30)
    assert health(s, f"{lane} lane")[0]
    advance(s, minutes=10)
    record(s, "unwanted")
    call(s, "notify_cancel", 1, "unwanted")
    wait_for_broken(s, "sender", f"{lane} lane", "pauses")
    assert "due for 10 min, and nothing is finishing" in health(s, f"{lane} lane")[1]
    query = "SELECT due, sending, later, paused, longest_wait > '10 min', rate FROM notify_lanes"
    assert s.one(query + " WHERE lane = %s", lane) == (1, 0, 1, 1, True, 0)

    s.start_sender()
    wait_for_broken(s, "pauses")


@pytest.mark.parametrize(("lane", "ok"), [("urgent", False), ("bulk", True)])
def test_a_late_backlog_that_moves_is_in_order_only_for_bulk(stack, lane, ok):
    s = ready(stack(fake_clock=True, senders=0), lane=lane)
    record_many(s, 5000)
    advance(s, minutes=10)
    s.start_sender(max_rate=20)
    wait_until(lambda: "is moving" in health(s, f"{lane} lane")[1], "the first pushes")
    assert health(s, f"{lane} lane")[0] == ok
    assert s.sql("SELECT lane FROM notify_lanes WHERE rate > 0") == [(lane,)]


def test_every_pause_is_listed_with_its_age(stack):
    s = ready(stack(fake_clock=True, senders=0))
    call(s, "notify_pause", "news")
    advance(s, days=3)
    call(s, "notify_pause", campaign="sale")
    advance(s, minutes=4)
    assert health(s, "pauses") == (
        False,
        "paused: category news for 3 days, every category in campaign sale for 4 min. "
        "notify_resume() ends a pause",
    )


def bloat_the_queue(s):
    """Leaves over 100,000 dead rows."""
    s.sql("SELECT count(notify_record(1, 'news', n::text, 'T')) FROM generate_series(1, 20000) n")
    for _ in range(6):
        s.sql("UPDATE notify_ext.work SET due_at = due_at + '1 day'")
    s.sql("SELECT pg_stat_force_next_flush()")


@pytest.mark.parametrize("holder", ["snapshot", "writer elsewhere", "prepared"])
def test_whatever_keeps_the_queue_from_being_vacuumed_is_named(stack, holder):
    s = ready(stack(fake_clock=True, senders=0, settings={"max_prepared_transactions": 1}))
    database = "template1" if holder == "writer elsewhere" else None
    with s.postgres.connect(database=database) as old, s.postgres.connect() as bystander:
        old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        old.execute("SELECT 1" if holder == "snapshot" else "SELECT pg_current_xact_id()")
        culprit = f"pg_terminate_backend({old.info.backend_pid})"
        if holder == "prepared":
            old.execute("PREPARE TRANSACTION 'forgotten'")
            culprit = "prepared transaction 'forgotten'"
        bloat_the_queue(s)
        bystander.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        assert health(s, "vacuum")[0]
        advance(s, minutes=6)
        wait_for_problem(s, "vacuum", culprit)
        old.execute("ROLLBACK PREPARED 'forgotten'" if holder == "prepared" else "ROLLBACK")
    wait_for_ok(s, "vacuum")


def test_a_queue_that_nothing_vacuums_is_reported(stack):
    s = ready(stack(senders=0, settings={"autovacuum": False}))
    with s.postgres.connect() as old:
        old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")  # or pruning would tidy up
        bloat_the_queue(s)
    wait_for_problem(s, "vacuum", "autovacuum is off")
    wait_until(lambda: s.sql("VACUUM notify_ext.work") or health(s, "vacuum")[0], "the remedy")


def test_health_answers_while_the_queue_is_locked_or_of_another_shape(stack):
    s = ready(stack())
    deliver(s, "first")
    s.sql("SET statement_timeout = '20s'")
    dba = s.connect(autocommit=False)
    dba.execute("ALTER TABLE notify_ext.work ADD COLUMN newer integer")
    wait_for_problem(s, "urgent lane", "a table of notify_ext is locked")
    assert health(s, "gate")[0]
    dba.commit()
    wait_for_problem(s, "urgent lane", "table notify_ext.work is not as version")
