"""An error that PostgreSQL raises under our C++ unwinds it cleanly, wherever it strikes."""

import contextlib

import psycopg
import pytest

from helpers import ready, record, record_many, titles
from server_helpers import deliver, private_kb, worker
from stack import build, wait_until
from stack.process import ReservedPort


@contextlib.contextmanager
def failing_writes(s, table, condition="true"):
    """A DBA's index, whose expression fails for each new row that meets the condition."""
    s.sql(f"""
        CREATE OR REPLACE FUNCTION fails(anyelement) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
            'BEGIN RAISE unique_violation USING MESSAGE = ''no write to {table}''; END';
        CREATE INDEX failing ON notify_ext.{table} (fails({table}.*)) WHERE {condition}""")
    yield
    s.sql("DROP INDEX notify_ext.failing")


@pytest.mark.parametrize("table", ["message", "work"])
def test_an_error_in_recording_keeps_its_code_and_costs_no_memory(stack, table):
    s = ready(stack())
    backend = s.one("SELECT pg_backend_pid()")
    fail_often = """
        DO $$BEGIN FOR n IN 1..2000 LOOP
            BEGIN PERFORM notify_record(1, 'news', 'key', repeat('x', 3000));
            EXCEPTION WHEN unique_violation THEN END;
            BEGIN PERFORM notify_record(1, 'news', 'key', repeat('x', 3000), data => '{"from": 1}');
            EXCEPTION WHEN invalid_parameter_value THEN END;
        END LOOP; END$$"""
    with failing_writes(s, table):
        with pytest.raises(psycopg.errors.UniqueViolation, match=f"no write to {table}"):
            record(s, "key")
        s.sql(fail_often)
        before = private_kb(backend)
        s.sql(fail_often)
        # Sanitizers hold on to freed memory.
        assert private_kb(backend) - before < 1000 or build.option("NOTIFY_SANITIZE")
    deliver(s, "key")
    assert s.one("SELECT pg_backend_pid()") == backend


def test_a_cancel_reaches_the_client_and_leaves_nothing_behind(stack):
    s = ready(stack())
    s.sql("SET statement_timeout = '50ms'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        s.sql("SELECT notify_record(1, 'news', generate_series(1, 10000000)::text, 'undone')")
    s.sql("RESET statement_timeout")
    deliver(s, "1")
    assert titles(s) == ["1"]


def test_the_worker_outlives_an_error_in_its_writes(stack):
    s = ready(stack(broker=True, senders=0))
    pid = worker(s)
    with failing_writes(s, "work", "state = 'b'"):
        notification = record(s, "hello")
        s.postgres.wait_for_log("WARNING:  notify_ext: no write to work")
    s.wait_for_status(notification, "PUBLISHED")
    assert worker(s) == pid


@pytest.mark.parametrize(
    ("table", "condition"),
    [("work", "state = 'g'"), ("usage", "true"), ("outcome", "true"), ("tally", "true")],
)
def test_an_error_in_a_claim_or_a_settle_loses_and_repeats_nothing(stack, table, condition):
    s = ready(stack(), daily_cap=20)
    with failing_writes(s, table, condition):
        record_many(s, 20)
        s.sender.wait_for_log(f"no write to {table}")
    assert s.wait_until_drained() == {"SENT": 20}
    assert len(titles(s)) == 20


def test_the_kafka_clients_debug_log_comes_through_the_workers_own_thread(stack):
    s = stack(senders=0)
    pid = worker(s)
    with contextlib.closing(ReservedPort()) as nowhere:
        config = s.postgres.kafka_config_file({"debug": "all"})
        s.configure(kafka_brokers=nowhere.address, kafka_config_file=config)
        line = f"[{pid}] notify_ext relay: LOG:  notify_ext: Kafka: "
        wait_until(lambda: s.postgres.log().count(line) > 100, "the debug log")
    assert worker(s) == pid
    assert s.postgres.stop("fast", timeout=5) == 0
