"""Tokens, keys and texts stay out of the logs, and out of what notify_monitor sees."""

import json

import psycopg
import pytest

from helpers import call, define, record, register
from stack import wait_until

SECRET = "s3cret"
ANSWERS = ["ok", "unregistered", "invalid-token", "unavailable", "internal"]


def test_no_outcome_puts_a_token_key_or_text_in_a_log_or_a_monitors_view(stack, broker):
    s = stack(broker=broker, retry_base="10ms", max_retries=1)
    define(s)
    text = {"title": SECRET, "body": SECRET, "data": {SECRET: SECRET}}
    for answer in ANSWERS:
        register(s, answer, f"{SECRET}-{answer}")
        s.emulator.fail(f"{SECRET}-{answer}", answer)
        record(s, SECRET, answer, **text)
    record(s, f"{SECRET} refused", "ok", **text, options={"android": {"priority": SECRET}})
    record(s, f"{SECRET} too big", "ok", title=SECRET, data={"a": SECRET * 1000})
    s.sql("SET log_min_error_statement = warning")
    s.sql(f"SELECT notify_record(NULL, 'news', '{SECRET}', '{SECRET}')")
    assert s.wait_until_drained() == {"SENT": 1, "SKIPPED": 2, "DEAD": 4}

    s.emulator.fail_token_endpoint("invalid-grant")
    s.emulator.revoke_tokens()
    record(s, f"{SECRET} held", "ok", **text)
    wait_until(lambda: not s.one("SELECT ok FROM notify_health WHERE component = 'fcm'"), "a hold")

    readable = """
        SELECT relname FROM pg_class
        WHERE starts_with(relname, 'notify_')
          AND has_table_privilege('notify_monitor', oid, 'SELECT')"""
    seen = {view: str(s.sql(f"TABLE {view}")) for (view,) in s.sql(readable)}
    s.sender.stop()
    key = json.loads(s.emulator.credentials.read_text())["private_key"].splitlines()[1]
    assert "recorded nothing" in s.postgres.log()
    for place, written in (s.logs() | seen).items():
        for secret in (SECRET, key, "Bearer ", "eyJ"):  # The last opens every JWT.
            assert secret not in written, place


def test_a_token_passed_as_the_platform_stays_out_of_the_log(stack):
    s = stack(senders=0)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="platform"):
        call(s, "notify_register_device", 1, "android", f"dGhlIGluc3RhbmNlIGlkIQ:APA91b{SECRET}")
    assert "platform cannot be" in s.postgres.log()
    assert SECRET not in s.postgres.log()


def test_the_senders_database_password_stays_out_of_its_log(stack):
    s = stack(senders=0)
    s.start_sender(conninfo=f"{s.postgres.conninfo('sender')} password={SECRET}")
    wait_until(lambda: s.sql("TABLE notify_ext.sender"), "the sender")
    s.postgres.stop()
    s.sender.wait_for_log("PostgreSQL: ")
    assert SECRET not in s.sender.log()
