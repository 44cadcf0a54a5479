"""Schedules on real pg_cron. The server's clock is moved, so that no test waits for a minute."""

import datetime
import subprocess

import psycopg
import pytest
from helpers import call, define, ready, titles

from stack import build, installation, wait_until

pytestmark = pytest.mark.needs("pg_cron")

LOG_RUN = "INSERT INTO runs VALUES ($1)"


def moment(time):
    return datetime.datetime.fromisoformat(f"2040-03-01T{time}Z")


def prepare(s, create_cron=True):
    s.postgres.set_clock(moment("19:50"))
    if create_cron:
        s.sql("CREATE EXTENSION pg_cron")
    s.sql("CREATE TABLE runs (at timestamptz, who text DEFAULT current_user)")
    s.sql("GRANT ALL ON runs TO PUBLIC")
    return s


@pytest.fixture
def s(stack):
    return prepare(stack(fake_clock=True, senders=0))


def schedule(s, name="job", command=LOG_RUN, **named):
    return call(s, "notify_schedule", name, command, **(named or {"at": "{20:00}"}))


def runs(s):
    return [at for (at,) in s.sql("SELECT at FROM runs ORDER BY at")]


def health(s):
    return s.one("SELECT ok, detail FROM notify_health WHERE component = 'schedules'")


def jobs(s):
    return s.one("SELECT count(*) FROM cron.job")


def tick_until(s, condition, time="20:00"):
    """Lets pg_cron's minutes pass from `time` on, one every two seconds, until `condition`."""
    for minute in range(15):
        s.postgres.set_clock(moment(time) + datetime.timedelta(minutes=minute, seconds=-0.2))
        end = moment(time) + datetime.timedelta(minutes=minute, seconds=2)
        wait_until(lambda end=end: condition() or s.one("SELECT now() > %s", end), "a tick")
        if condition():
            return
    pytest.fail(f"pg_cron did not get there: {s.sql('TABLE notify_schedules')}")


@pytest.mark.parametrize("workers", [False, True], ids=["libpq", "background_workers"])
def test_pg_cron_fires_a_schedule_and_the_push_arrives(stack, workers):
    s = stack(fake_clock=True, settings={"cron.use_background_workers": workers})
    ready(prepare(s))
    command = "SELECT notify_record(1, 'news', 'k' || $1, title => $1::text)"
    assert schedule(s, command=command, at="{05:00}", time_zone="asia/seoul") == moment("20:00")
    tick_until(s, lambda: s.counts())
    s.wait_until_drained()
    assert titles(s) == ["2040-03-02 05:00:00+09"]
    assert health(s) == (True, "1 on time")
