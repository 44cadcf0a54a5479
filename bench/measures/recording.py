"""What recording costs the app, with delivery held."""

import time
from collections.abc import Callable
from functools import partial

from stack import Postgres

from .. import usage
from ..contender import numbers
from ..delivery import RATE
from ..load import KEY, USER, pgbench
from ..notify_ext import CONTENT, record_call
from ..run import OURS, Figures, Run, check, labelled

USERS = 10_000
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


def _bare_insert(user: str, key: str, source: str = "") -> str:
    return (
        "INSERT INTO bare_outbox (user_id, category, event_key, title, body, data) "
        f"SELECT {user}, 'orders', {key}, {CONTENT} {source} "
        "ON CONFLICT (user_id, event_key) DO NOTHING"
    )


def _rate(postgres: Postgres, count: int, insert: Callable[[], object]) -> float:
    postgres.sql("CHECKPOINT")
    started = time.monotonic()
    insert()
    return count / (time.monotonic() - started)


def record(run: Run) -> Figures:
    """Recording, beside a bare INSERT ... ON CONFLICT into one wide table."""
    figures = {}
    with run.ours(broker=False) as system:
        postgres = system.postgres
        postgres.sql(BARE_TABLE)
        statements = {
            "record": f"SELECT {record_call(USER, KEY)}",
            "bare INSERT": _bare_insert(USER, KEY) + " RETURNING id",
        }
        rows = dict.fromkeys(statements, run.rows)
        for clients, label in ((1, "1 client"), (8, "8 clients")):
            postgres.sql("CHECKPOINT")
            # Turns of a second, as the time that an fsync takes drifts by more than they differ.
            for _ in range(run.seconds):
                for name, statement in statements.items():
                    load = pgbench(postgres, statement, users=USERS, clients=clients, seconds=1)
                    figure = f"{name}, {label} (a second)"
                    figures[figure] = figures.get(figure, 0) + load.per_second / run.seconds
                    rows[name] += load.transactions
        everyone = _bare_insert("u", "'audience'", f"FROM {numbers(run.rows)}")
        audiences = {
            "record": lambda: system.record_audience(run.rows, "audience"),
            "bare INSERT": lambda: postgres.sql(everyone),
        }
        for name, insert in audiences.items():
            figures[f"{name}, one statement (a second)"] = _rate(postgres, run.rows, insert)
        check("the count of notifications", system.statuses(), {"PENDING": rows["record"]})
        bare_rows = postgres.one("SELECT count(*) FROM bare_outbox")
        check("the count of bare rows", bare_rows, rows["bare INSERT"])
    return figures


def audience(run: Run) -> Figures:
    """Recording for a million users in one transaction, after doing so for a quarter of them."""
    figures, recorded = {}, 0
    with run.start(broker=False) as system:
        postgres = system.postgres
        # River records through a session of its own, and sends it batches of a fixed size.
        session = postgres.one("SELECT pg_backend_pid()")
        backends = {"backend": [session]} if run.contender == OURS else {}
        for label, size in (("a quarter", run.scaled(250_000)), ("all", run.scaled(1_000_000))):
            with usage.peak_memory(backends, {}) as peak:
                rate = _rate(postgres, size, partial(system.record_audience, size, label))
            figures |= labelled(label, {RATE: rate, **peak})
            recorded += size
        check("the count of notifications", system.statuses()["PENDING"], recorded)
    return figures
