"""The measures. Each runs once on a fresh stack, checks its counts, and gives figures by label."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from stack import StackError, wait_until

from . import usage
from .contender import BODY, DATA, TITLE, Contender
from .load import KEY, USER, pgbench

Figures = dict[str, float]

USERS = 10_000
STALL_TIMEOUT = 90

BARE_TABLE = """
CREATE TABLE bare_outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id bigint NOT NULL, category text NOT NULL, event_key text NOT NULL,
    title text, body text, data jsonb,
    status text NOT NULL DEFAULT 'PENDING', attempts int NOT NULL DEFAULT 0, last_error text,
    created_at timestamptz NOT NULL DEFAULT now(), published_at timestamptz, sent_at timestamptz,
    UNIQUE (user_id, event_key));
CREATE INDEX ON bare_outbox (id) WHERE status = 'PENDING'
"""


@dataclass(frozen=True)
class Run:
    contender: type[Contender]
    broker: bool | str
    rows: int
    seconds: int
    fcm_latencies: list[int]

    def start(
        self, *, broker: bool = True, settings: Mapping[str, object] | None = None, **fcm: object
    ) -> Contender:
        return self.contender(
            broker=broker and self.broker, settings=settings or {}, emulator={"log": "none", **fcm}
        )


def _check(what: str, actual: int, expected: int) -> None:
    if actual != expected:
        raise StackError(f"the run does not count: {what} is {actual}, not {expected}")


def _wait_for_delivery(system: Contender, total: int) -> None:
    """Watches the emulator first, as polling the database would slow it down."""
    stats, started = system.emulator.stats, time.time()
    while (now := stats())["delivered"] < total:
        if time.time() - max(now["last_at_us"] / 1e6, started) > STALL_TIMEOUT:
            raise StackError(f"delivery stalled, with {system.sent()} of {total} sent")
        time.sleep(0.02)
    wait_until(lambda: system.sent() >= total, "the results to be stored", STALL_TIMEOUT)
    _check("the emulator's count of requests", stats()["requests"], total)
    _check("the database's count of sent notifications", system.sent(), total)


def _warm_up(system: Contender, users: int, rounds: int = 1) -> int:
    """Opens connections, joins groups and warms the JVM. Returns how many it sent."""
    system.set_delivery(True)
    for done in range(1, rounds + 1):
        system.record_audience(users, f"warm-up:{done}")
        _wait_for_delivery(system, users * done)
    return users * rounds


def _bare_insert(user: str, key: str, source: str = "") -> str:
    return (
        "INSERT INTO bare_outbox (user_id, category, event_key, title, body, data) "
        f"SELECT {user}, 'orders', {key}, '{TITLE}', '{BODY}', '{DATA}' {source} "
        "ON CONFLICT (user_id, event_key) DO NOTHING"
    )


def record(run: Run) -> Figures:
    """Recording with delivery held, beside a bare INSERT ... ON CONFLICT into one wide table."""
    figures = {}
    with run.start(broker=False) as system:
        postgres = system.postgres
        postgres.sql(BARE_TABLE)
        statements = {
            "record": f"SELECT {system.record_call(USER, KEY)}",
            "bare INSERT": _bare_insert(USER, KEY) + " RETURNING id",
        }
        rows = dict.fromkeys(statements, run.rows)
        for clients, label in ((1, "1 client"), (8, "8 clients")):
            for name, statement in statements.items():
                postgres.sql("CHECKPOINT")
                load = pgbench(
                    postgres, statement, users=USERS, clients=clients, seconds=run.seconds
                )
                figures[f"{name}, {label} (a second)"] = load.per_second
                rows[name] += load.transactions
        everyone = f"FROM generate_series(1, {run.rows}) u"
        audiences = {
            "record": lambda: system.record_audience(run.rows, "audience"),
            "bare INSERT": lambda: postgres.sql(_bare_insert("u", "'audience'", everyone)),
        }
        for name, insert in audiences.items():
            postgres.sql("CHECKPOINT")
            started = time.monotonic()
            insert()
            rate = run.rows / (time.monotonic() - started)
            figures[f"{name}, audience of {run.rows:,} (a second)"] = rate
        _check("the count of notifications", system.recorded(), rows["record"])
        bare_rows = postgres.one("SELECT count(*) FROM bare_outbox")
        _check("the count of bare rows", bare_rows, rows["bare INSERT"])
    return figures


def drain(run: Run) -> Figures:
    """A backlog of one notification a user, from switching delivery on until all show as sent."""
    figures = {}
    for latency in run.fcm_latencies:
        with run.start(latency_ms=latency) as system:
            system.add_users(run.rows)
            earlier = _warm_up(system, max(run.rows // 10, 1))
            system.set_delivery(False)
            system.record_audience(run.rows, "backlog")
            system.postgres.sql("VACUUM ANALYZE")
            system.postgres.sql("CHECKPOINT")
            before, started = usage.cpu_seconds(system), time.monotonic()
            system.set_delivery(True)
            _wait_for_delivery(system, earlier + run.rows)
            elapsed, after = time.monotonic() - started, usage.cpu_seconds(system)
        cpu = {part: max(after[part] - before[part], 0) * 1e6 / run.rows for part in after}
        figures[f"FCM in {latency} ms: rate (a second)"] = run.rows / elapsed
        for part, microseconds in {"all": sum(cpu.values()), **cpu}.items():
            figures[f"FCM in {latency} ms: CPU, {part} (µs each)"] = microseconds
    return figures


def latency(run: Run) -> Figures:
    """From the commit timestamp, which precedes the commit's fsync, to the request's arrival."""
    figures = {}
    with run.start(settings={"track_commit_timestamp": True}, log="compact") as system:
        postgres = system.postgres
        system.add_users(USERS)
        total = _warm_up(system, USERS // 10, rounds=20)
        postgres.sql("CREATE UNLOGGED TABLE recorded (id bigint)")
        statement = f"INSERT INTO recorded SELECT {system.record_call(USER, KEY)}"
        for label, rate, clients in (("idle", 10, 1), ("1,000 a second", 1000, 8)):
            load = pgbench(
                postgres, statement, users=USERS, clients=clients, seconds=run.seconds, rate=rate
            )
            total += load.transactions
            _wait_for_delivery(system, total)
            arrivals = {push.notify_id: push.at for push in system.emulator.pushes()}
            commits = postgres.sql("SELECT id, pg_xact_commit_timestamp(xmin) FROM recorded")
            postgres.sql("TRUNCATE recorded")
            delays = [(arrivals[each] - at.timestamp()) * 1000 for each, at in commits]
            percentiles = statistics.quantiles(delays, n=100, method="inclusive")
            figures[f"{label}: commits (a second)"] = load.per_second
            figures[f"{label}: median (ms)"] = percentiles[49]
            figures[f"{label}: p99 (ms)"] = percentiles[98]
    return figures


def memory(run: Run) -> Figures:
    """At 300 a minute. A backend's figure leaves out what it shares with the rest of PostgreSQL."""
    with run.start() as system:
        system.add_users(USERS)
        total = _warm_up(system, 1)
        statement = f"SELECT {system.record_call(USER, KEY)}"
        load = pgbench(
            system.postgres, statement, users=USERS, clients=1, seconds=run.seconds, rate=5
        )
        _wait_for_delivery(system, total + load.transactions)
        return {
            f"{name}, private (MB)": usage.megabytes(pids, "Private_Clean", "Private_Dirty")
            for name, pids in system.backends().items()
        } | {
            f"{name}, resident (MB)": usage.megabytes(pids, "Rss")
            for name, pids in system.programs().items()
        }


MEASURES: dict[str, Callable[[Run], Figures]] = {
    measure.__name__: measure for measure in (record, drain, latency, memory)
}
