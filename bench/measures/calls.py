"""Everything else that users call, on a little data and on a lot."""

import statistics
import time
from collections.abc import Iterator

from stack import wait_until

from .. import layout
from ..contender import TOKEN, numbers
from ..delivery import Expected, drain_backlog, settle_database
from ..notify_ext import CONTENT, NotifyExt, record_call
from ..run import Figures, Run, check, labelled

SMALL = 10
REPEATS = 3


def _queries(name: str, size: int) -> Iterator[tuple[str, str, object]]:
    """Label, query and answer. `name` is a user, and leads the names of their categories."""
    user, waiting = f"'{name}'", f"'{name}-waiting'"
    yield "record", record_call(user, "'new'", f"{name}-sent") + " IS NOT NULL", True
    yield "record a duplicate", record_call(user, "'sent:1'", f"{name}-sent"), None
    yield "cancel", f"notify_cancel({user}, 'waiting:1')", True
    yield "inbox", f"count(*) FROM notify_inbox({user})", min(size, 50)
    yield "unread_count", f"notify_unread_count({user})", size
    yield "mark_read, all", f"notify_mark_read({user})", size
    yield "explain", f"count(*) > 0 FROM notify_explain({user}, 'sent:1')", True
    yield "preferences", f"count(*) > 0 FROM notify_preferences({user})", True
    yield "set_preference", f"notify_set_preference({user}, 'orders', false)", ""
    yield "set_user", f"notify_set_user({user}, time_zone => 'Asia/Seoul')", ""
    yield "register_device", f"notify_register_device({user}, 'new', 'ios')", ""
    yield "outbox of the user", f"count(*) FROM notify_outbox WHERE user_id = {user}", 2 * size
    yield "dead, first 50", "count(*) > 0 FROM (SELECT * FROM notify_dead LIMIT 50) d", True
    for view in ("stats", "campaigns"):
        yield view, f"count(v.*) > 0 FROM notify_{view} v", True
    for control in ("pause", "resume", "stop"):
        yield control, f"notify_{control}({waiting})", size
    yield "retry", f"notify_retry('{name}-dead')", size
    yield "erase_user", f"notify_erase_user({user})", ""


def _fill(system: NotifyExt, name: str, size: int) -> None:
    """One user with `size` sent and `size` future rows, and `size` rows that FCM rejected."""
    for kind in ("sent", "waiting", "dead"):
        system.define_category(f"{name}-{kind}")
    layout.add_devices(system.postgres, "u", TOKEN, f"(VALUES ('{name}')) users (u)")
    layout.add_devices(system.postgres, f"'{name}-other'", f"'rejected-{name}'", numbers(1))
    tomorrow = f"{CONTENT}, send_at => now() + interval '1 day', campaign => '{name}'"
    calls = (
        record_call(f"'{name}'", "'sent:' || u", f"{name}-sent"),
        record_call(f"'{name}-other'", "'dead:' || u", f"{name}-dead"),
        record_call(f"'{name}'", "'waiting:' || u", f"{name}-waiting", tomorrow),
    )
    # In one statement, so that the rejected requests are spread among good ones.
    system.call_each(" + ".join(calls), numbers(size))
    drain_backlog(system, Expected(2 * size, unsent=size, refused=size))
    settle_database(system)


def _time_query(system: NotifyExt, label: str, query: str, answer: object) -> float:
    """Rolled back each time, so that the next finds the same data."""
    times = []
    for _ in range(REPEATS):
        system.postgres.sql("BEGIN")
        started = time.monotonic()
        result = system.postgres.one(f"SELECT {query}")
        times.append((time.monotonic() - started) * 1000)
        system.postgres.sql("ROLLBACK")
        check(f"the answer of {label}", result, answer)
    return statistics.median(times)


def _time_upkeep(system: NotifyExt, name: str) -> Figures:
    """What the worker finishes in the background. It looks for such work once a second."""
    postgres, sent = system.postgres, f"'{name}-sent'"
    # Retention takes the oldest first, so asking after the newest rows is enough, and is cheap.
    newest = postgres.one(f"""
        SELECT array_agg(id) FROM (SELECT id FROM notify_outbox WHERE category = {sent}
                                   ORDER BY finished_at DESC, id DESC LIMIT 10) newest""")
    chores = {
        "stop, until all are ended (ms)": (
            f"notify_stop('{name}-waiting')",
            lambda: not system.statuses().get("PENDING"),
        ),
        "retention, until all are removed (ms)": (
            f"notify_define_category({sent}, NULL, keep => '1 second')",
            lambda: not postgres.sql("SELECT id FROM notify_outbox WHERE id = ANY (%s)", newest),
        ),
    }
    figures = {}
    for label, (call, is_done) in chores.items():
        started = time.monotonic()
        postgres.sql(f"SELECT {call}")
        wait_until(is_done, label, 600)
        figures[label] = (time.monotonic() - started) * 1000
    kept = f"SELECT id FROM notify_outbox WHERE category = {sent} LIMIT 1"
    wait_until(lambda: not postgres.sql(kept), "retention to leave nothing")
    return figures


def calls(run: Run) -> Figures:
    """Each call for a user or category with 10 rows, and then for one with 100,000."""
    figures = {}
    with run.ours(broker=False) as system:
        system.emulator.fail("rejected*", "invalid-argument")
        for name, size in (("small", SMALL), ("large", run.scaled(100_000))):
            _fill(system, name, size)
            times = {
                f"{label} (ms)": _time_query(system, label, query, answer)
                for label, query, answer in _queries(name, size)
            }
            figures |= labelled(name, times | _time_upkeep(system, name))
    return figures
