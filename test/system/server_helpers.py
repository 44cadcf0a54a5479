"""What the tests of the server's well-being share. `s` is a Stack."""

import contextlib
import re
import subprocess
import threading
from pathlib import Path

import helpers
from stack import build, wait_until

WORKER = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'notify_ext relay'"


def worker(s, other_than=None):
    """Its process id, once it runs."""
    return wait_until(lambda: s.one(f"{WORKER} AND pid <> %s", other_than or 0), "the worker")


def private_kb(pid):
    """Leaves out shared buffers, of which a backend touches ever more."""
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def health(s, component):
    """(ok, detail)"""
    return s.one("SELECT ok, detail FROM notify_health WHERE component = %s", component)


def wait_for_health(s, component, text):
    wait_until(lambda: text in health(s, component)[1], lambda: f"{text}: {health(s, component)}")


def deliver(s, key, user=1, **named):
    notification = helpers.record(s, key, user, **named)
    s.wait_for_status(notification, "SENT")
    return notification


def complaints(s):
    """The server's log lines of level WARNING and above."""
    levels = (": WARNING: ", ": ERROR: ", ": FATAL: ", ": PANIC: ")
    return [line for line in s.postgres.log().splitlines() if any(x in line for x in levels)]


def client(s, program, *arguments, database=None):
    """Runs psql, pg_dump or the like, which must succeed and have nothing to warn of."""
    done = subprocess.run(
        [build.pg_program(program), *arguments],
        env=s.postgres.client_environment(database),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")


@contextlib.contextmanager
def steady_load(s, users):
    """Records in the background. Gives the list of committed ids, which grows meanwhile."""
    ids, failures, done = [], [], threading.Event()
    session = s.connect()
    query = """
        SELECT notify_record(u, 'news', gen_random_uuid()::text, 'load')
        FROM generate_series(1, %s::int) u"""

    def write():
        try:
            while not done.wait(0.01):
                ids.extend(row[0] for row in session.execute(query, [users]))
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        wait_until(lambda: ids or failures, "the load to start")
        yield ids
    finally:
        done.set()
        thread.join()
    assert not failures, repr(failures)
