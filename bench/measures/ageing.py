"""Whether cost follows live work: with a long history, rows that wait, or an old snapshot."""

import statistics
import time

from .. import layout
from ..delays import Delays
from ..delivery import RATE, Delivery, Expected, drain_audience, settle_database, warm_up
from ..load import KEY, USER, pgbench
from ..notify_ext import CONTENT, NotifyExt, record_call
from ..run import Figures, Run, check, labelled

VIEWS = ("notify_health", "notify_status")
OTHER_VIEWS = ("notify_stats", "notify_lanes", "notify_campaigns")
CONTROL = "on a new database"
CPU = "CPU, all of PostgreSQL (µs each)"


def _view_time(system: NotifyExt, view: str) -> float:
    times = []
    for _ in range(5):
        started = time.monotonic()
        system.postgres.sql(f"SELECT * FROM {view}")
        times.append((time.monotonic() - started) * 1000)
    return statistics.median(times)


def _beside_control(run: Run, system: NotifyExt, users: int, label: str, settle: bool) -> Figures:
    """Drains in turns with a new database, as the machine drifts by more than they differ."""
    size = run.scaled(100_000)
    with run.ours(log_arrivals=True) as control:
        control.add_users(users)
        warm_up(control, size)
        settle_database(control)
        turns = [
            {
                prefix: drain_audience(each, size, f"{label}:{turn}", settle=settle)
                for prefix, each in ((f"{CONTROL}, ", control), ("", system))
            }
            for turn in range(max(run.seconds // 2, 1))
        ]
    means = {RATE: statistics.harmonic_mean, CPU: statistics.mean}
    return {
        prefix + name: mean([turn[prefix][name] for turn in turns])
        for name, mean in means.items()
        for prefix in turns[0]
    }


def _probe(run: Run, system: NotifyExt, users: int, label: str, *, settle: bool = True) -> Figures:
    """Rate and CPU time, then the views' times and the delay at 200 a second."""
    figures = _beside_control(run, system, users, label, settle)
    system.set_delivery(True)
    figures |= {f"{view} (ms)": _view_time(system, view) for view in VIEWS + OTHER_VIEWS}
    delays = Delays(system, users)
    delays.record(rate=200, clients=2, seconds=2)
    figures |= {f"delay, {name}": ms for name, ms in delays.figures().items() if "(ms)" in name}
    system.set_delivery(False)
    return labelled(label, figures)


def history(run: Run) -> Figures:
    """With a million future, a million paused and 10 million finished."""
    users, million = run.scaled(250_000), run.scaled(1_000_000)
    with run.ours(log_arrivals=True) as system:
        system.add_users(users)
        warm_up(system, users)  # all of them, so that every probe finds their caps' rows
        figures = {}
        system.postgres.sql("SELECT notify_pause(campaign => 'paused')")
        waiting = {
            "future": "send_at => now() + interval '1 day'",
            "paused": "campaign => 'paused'",
        }
        for label, argument in waiting.items():
            system.record_rounds(million, users, "orders", f"{CONTENT}, {argument}")
            figures |= _probe(run, system, users, label)
            check(f"the count of {label} rows", system.statuses().get("PENDING"), million)
            layout.remove_unfinished(system.postgres)
        sent = system.statuses()["SENT"]
        layout.add_history(system.postgres, 10 * million)
        check("the history", system.statuses(), {"SENT": sent + 10 * million})
        return figures | _probe(run, system, users, "finished")


def _keep_busy(system: NotifyExt, users: int, batch: int, seconds: int) -> float:
    """Records and delivers 50 batches a second. Returns the rate that it kept up."""
    delivery, started = Delivery(system), time.monotonic()
    system.set_delivery(True)
    call = record_call(f"1 + ({USER} + u) % {users}", KEY)
    statement = f"SELECT count({call}) FROM generate_series(1, {batch}) u"
    load = pgbench(system.postgres, statement, users=users, clients=2, seconds=seconds, rate=50)
    elapsed = delivery.wait(Expected(load.transactions * batch)) - started
    system.set_delivery(False)
    return load.transactions * batch / elapsed


def snapshot(run: Run) -> Figures:
    """With a snapshot held through 5,000 a second, and after. Only autovacuum cleans up."""
    users, batch = run.scaled(250_000), run.scaled(100)
    with run.ours(log_arrivals=True) as system:
        system.add_users(users)
        warm_up(system, users)
        settle_database(system)
        figures = {}
        with system.postgres.connect() as reader:
            reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            figures["held: load (a second)"] = _keep_busy(system, users, batch, run.hold)
            figures |= _probe(run, system, users, "held", settle=False)
        # Of ten minutes this is 75 seconds, in which autovacuum comes round once.
        _keep_busy(system, users, batch, max(run.hold // 8, 1))
        return figures | _probe(run, system, users, "after", settle=False)
