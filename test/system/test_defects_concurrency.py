"""Recording beside an app's own locks, at each isolation level."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import call, ready, record, titles
from stack import wait_until


@pytest.fixture(params=["read committed", "repeatable read", "serializable"])
def s(request, stack):
    """Every session has the level, and a wait that would never end fails instead."""
    settings = {"default_transaction_isolation": request.param, "lock_timeout": "20s"}
    return ready(stack(broker=True, settings=settings), daily_cap=1)


def sessions(s, count):
    return [s.connect(autocommit=False) for _ in range(count)]


def wait_until_blocked(s, session_pid):
    wait_until(lambda: s.one("SELECT pg_blocking_pids(%s)", session_pid), "the lock wait")


def test_concurrent_transactions_cannot_both_pass_a_cap_of_one(s):
    s.start_sender()
    apps = sessions(s, 8)
    for number, app in enumerate(apps):
        assert record(s, f"key {number}", via=app)
    with ThreadPoolExecutor(len(apps)) as pool:
        list(pool.map(lambda app: app.commit(), apps))
    assert s.wait_until_drained() == {"SENT": 1, "SKIPPED": 7}
    assert len(titles(s)) == 1


@pytest.mark.parametrize("second_key", ["same", "other"])
def test_recording_and_locking_a_row_in_opposite_orders_is_no_deadlock(s, second_key):
    s.sql("CREATE TABLE streak AS SELECT 1 AS user_id")
    lock = "SELECT FROM streak FOR UPDATE"
    first, second = sessions(s, 2)
    assert record(s, "same", via=first)
    second.execute(lock)
    pid = first.info.backend_pid
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(first.execute, lock)
        wait_until_blocked(s, pid)
        assert (record(s, second_key, via=second) is None) == (second_key == "same")
        second.commit()
        waiting.result()
    first.commit()
    assert s.wait_until_drained() == {"SENT": 1} | ({"SKIPPED": 1} if second_key == "other" else {})
    assert len(titles(s)) == 1


def test_recording_does_not_deadlock_with_the_deletion_of_the_account(s):
    s.sql("""
        CREATE TABLE users (id integer PRIMARY KEY);
        CREATE TABLE streak (user_id integer REFERENCES users ON DELETE CASCADE);
        INSERT INTO users VALUES (1);
        INSERT INTO streak VALUES (1)""")
    s.wait_for_status(record(s, "earlier"), "SENT")
    upload, deletion = sessions(s, 2)
    upload.execute("SELECT FROM streak FOR UPDATE")
    call(s, "notify_erase_user", 1, via=deletion)
    pid = deletion.info.backend_pid
    with ThreadPoolExecutor() as pool:
        deleting = pool.submit(deletion.execute, "DELETE FROM users")
        wait_until_blocked(s, pid)
        assert record(s, "badge", via=upload)
        upload.commit()
        deleting.result()
    deletion.commit()
    s.wait_until_drained()
    assert s.one("SELECT count(*) FROM users") == 0
    assert titles(s) == ["earlier"]
