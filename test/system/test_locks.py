"""Recording waits for nobody, and a transaction that is left open stalls nobody else."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import call, outcome, ready, record, record_many, register, titles, tokens
from server_helpers import complaints, deliver, wait_for_health
from stack import wait_until

LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]


def begin(s, level="READ COMMITTED"):
    """A transaction that has its snapshot, and fails if it has to wait for a lock."""
    session = s.connect()
    session.execute(f"SET lock_timeout = '2s'; BEGIN ISOLATION LEVEL {level}; SELECT 1")
    return session


@pytest.mark.parametrize("level", LEVELS)
def test_transactions_that_record_each_others_keys_neither_wait_nor_fail(stack, level):
    s = ready(stack())
    first, second = begin(s, level), begin(s, level)
    record(s, "newer than both")
    assert record(s, "newer than both", via=first) is None
    assert record(s, "a", via=first) and record(s, "b", via=second)
    assert record(s, "b", via=first) is None and record(s, "a", via=second) is None
    first.execute("COMMIT")
    second.execute("COMMIT")
    wait_until(lambda: not s.sql("TABLE notify_ext.standby"), "the copies to be dropped")
    s.wait_until_drained()
    assert sorted(titles(s)) == ["a", "b", "newer than both"]


def test_serializable_transactions_that_reschedule_for_different_users_both_commit(stack):
    s = ready(stack(enabled=False, senders=0), users=2)
    for user in (1, 2):
        record(s, "reminder", user)
    sessions = {user: begin(s, "SERIALIZABLE") for user in (1, 2)}
    for user, session in sessions.items():
        assert call(s, "notify_cancel", user, "reminder", via=session)
    for user, session in sessions.items():
        assert record(s, "reminder", user, via=session)
    for session in sessions.values():
        session.execute("COMMIT")
    assert s.counts() == {"PENDING": 2, "SKIPPED": 2}


def test_a_serializable_transaction_acts_on_the_current_version_of_each_row(stack):
    s = ready(stack(enabled=False, senders=0))
    record_many(s, 30)
    s.sql("UPDATE notify_ext.work SET attempts = 1")
    app = begin(s, "SERIALIZABLE")
    app.execute("SET statement_timeout = '10s'")
    call(s, "notify_erase_user", 1, via=app)
    app.execute("COMMIT")
    assert s.counts() == {}


def test_racing_writers_that_commit_and_roll_back_send_each_committed_key_once(stack):
    s = ready(stack())

    def write(seed):
        chance, session, committed = random.Random(seed), s.connect(), set()
        for n in range(150):
            keys = [f"{n}:{k}" for k in chance.sample(range(6), 3)]
            session.execute(f"BEGIN ISOLATION LEVEL {chance.choice(LEVELS)}")
            for key in keys:
                record(s, key, via=session)
            ending = chance.choice(["COMMIT", "ROLLBACK"])
            session.execute(ending)
            committed.update(keys if ending == "COMMIT" else [])
        return committed

    with ThreadPoolExecutor(4) as pool:
        committed = set().union(*pool.map(write, range(4)))
    wait_until(lambda: not s.sql("TABLE notify_ext.standby"), "the copies to be settled")
    s.wait_until_drained()
    assert sorted(titles(s)) == sorted(committed)


def test_a_commit_that_comes_after_later_ones_were_sent_is_sent(stack, broker):
    s = ready(stack(broker=broker, lease="1h"))
    slow = begin(s)
    early = record(s, "early", via=slow)
    assert deliver(s, "late") > early
    slow.execute("COMMIT")
    s.wait_for_status(early, "SENT")


def test_open_changes_to_a_user_hold_up_neither_that_user_nor_others(stack, broker):
    s = ready(stack(broker=broker, lease="1h"), users=5, daily_cap=100)
    call(s, "notify_set_preference", 3, "news", True)
    s.emulator.fail("phone-1", "unregistered")
    app = begin(s)
    register(s, 1, via=app)
    call(s, "notify_unregister_device", 2, "phone-2", via=app)
    call(s, "notify_set_preference", 3, "news", False, via=app)
    call(s, "notify_set_user", 4, time_zone="Asia/Seoul", via=app)
    call(s, "notify_define_category", "news", 1, via=app)
    s.sql("SET lock_timeout = '2s'")
    record_many(s, 10, users=5)
    assert s.wait_until_drained() == {"SENT": 8, "SKIPPED": 2}
    app.execute("COMMIT")
    assert "phone-1" in tokens(s)  # The app was renewing it when FCM called it dead.
    assert complaints(s) == []


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
@pytest.mark.parametrize("change", ["notify_cancel(1, 'held')", "notify_erase_user(1)"])
def test_an_open_cancel_or_erase_holds_only_its_own_rows(stack, broker, change, ending):
    s = ready(stack(broker=broker, senders=0, lease="1h"), users=2, daily_cap=1000)
    held = record(s, "held")
    s.wait_for_status(held, "PUBLISHED" if broker else "PENDING")
    app = begin(s)
    app.execute(f"SELECT {change}")
    s.start_sender()
    s.sql("SET lock_timeout = '2s'")
    assert record(s, "held", title="again") is None
    for n in range(3):
        deliver(s, f"other {n}", user=2)
    assert "held" not in titles(s)
    wait_for_health(s, "relay", "running as")
    app.execute(ending)
    wait_until(lambda: not s.sql("TABLE notify_ext.standby"), "the copy to be settled")
    s.wait_until_drained()
    after_commit = ["again"] if "cancel" in change else []
    assert titles(s)[3:] == (after_commit if ending == "COMMIT" else ["held"])


def test_an_open_cancel_of_a_push_under_way_delays_only_its_result(stack):
    s = ready(stack(), users=2)
    s.emulator.fail("phone-1", "ok", latency_ms=1000)
    slow = record(s, "slow")
    s.wait_for_status(slow, "SENDING")
    app = begin(s)
    assert call(s, "notify_cancel", 1, "slow", via=app)
    wait_until(lambda: titles(s) and not s.emulator.stats()["in_flight"], "the answer")
    deliver(s, "other", user=2)
    app.execute("COMMIT")
    s.wait_for_status(slow, "SENT")
    assert outcome(s, slow) == ("SENT", None) and titles(s) == ["slow", "other"]


def test_the_pipeline_never_queues_behind_a_table_lock(stack, broker):
    s = ready(stack(broker=broker, lease="1h", enabled=False, settings={"log_lock_waits": True}))
    s.postgres.reload({"deadlock_timeout": "200ms"})
    notification = record(s, "waits")
    dba = begin(s)
    dba.execute("LOCK notify_ext.work IN EXCLUSIVE MODE")
    s.configure(enabled=True)
    s.postgres.wait_for_log("a table of notify_ext is locked")
    if broker:
        wait_for_health(s, "relay", "is locked")
    dba.execute("COMMIT")
    s.wait_for_status(notification, "SENT")
    assert "still waiting for" not in s.postgres.log()


def test_a_snapshot_that_is_held_does_not_make_claims_read_finished_rows(stack):
    s = ready(stack(emulator={"log": "none"}, settings={"autovacuum": False}), users=100)
    begin(s, "REPEATABLE READ")
    record_many(s, 20000, users=100)
    s.wait_until_drained(timeout=120)
    s.sender.stop()
    read = "SELECT pg_stat_get_tuples_returned('notify_ext.work_queue'::regclass)"
    senders = "SELECT FROM pg_stat_activity WHERE usename = 'sender'"
    wait_until(lambda: not s.sql(senders), "its statistics")
    before = s.one(read)
    s.start_sender()
    for n in range(100):
        deliver(s, f"one {n}")
    s.sender.stop()
    wait_until(lambda: not s.sql(senders), "its statistics")
    # A claim that started at the head of the queue would read 20,000 each time.
    assert s.one(read) - before < 100 * 20000 / 4


@pytest.mark.parametrize(
    "statement", ["notify_record(1, 'news', 'k', 't')", "notify_erase_user(1)"]
)
def test_a_call_that_waits_for_reindex_holds_no_lock_that_reindex_needs(stack, statement):
    s = ready(stack(senders=0, enabled=False))
    record(s, "earlier")
    dba, app = s.connect(autocommit=False), s.connect()
    dba.execute("LOCK notify_ext.message IN SHARE MODE")  # the first step of REINDEX
    waiting = "SELECT count(*) FROM pg_locks WHERE pid = %s AND NOT granted"
    pid = app.info.backend_pid
    with ThreadPoolExecutor() as pool:
        called = pool.submit(app.execute, f"SELECT {statement}")
        wait_until(lambda: s.one(waiting, pid), "the call to wait")
        dba.execute("REINDEX TABLE notify_ext.message")
        dba.commit()
        assert called.result().rowcount == 1
