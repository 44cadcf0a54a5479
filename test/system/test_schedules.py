"""Schedules on real pg_cron. The server's clock is moved, so that no test waits for a minute."""

import datetime
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from helpers import call, define, ready, record, titles
from stack import build, wait_until

pytestmark = pytest.mark.needs("pg_cron")

LOG_RUN = "INSERT INTO runs VALUES ($1)"


def moment(time, day=1):
    return datetime.datetime.fromisoformat(f"2040-03-{day:02}T{time}Z")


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


def tick_until(s, condition, time="20:00", day=1):
    """Lets pg_cron's minutes pass from `time` on, one every two seconds, until `condition`."""
    for minute in range(15):
        s.postgres.set_clock(moment(time, day) + datetime.timedelta(minutes=minute, seconds=-0.2))
        end = moment(time, day) + datetime.timedelta(minutes=minute, seconds=2)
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


def test_pg_cron_gets_in_under_debians_stock_authentication_and_settings(stack):
    s = prepare(stack(fake_clock=True, senders=0, settings={"cron.host": None}))
    (s.postgres.data / "pg_ident.conf").write_text(f"server {s.postgres.data.owner()} postgres\n")
    network = "host all all 127.0.0.1/32 scram-sha-256\n"
    (s.postgres.data / "pg_hba.conf").write_text("local all all scram-sha-256\n" + network)
    s.sql("SELECT pg_reload_conf()")
    schedule(s)
    tick_until(s, lambda: "local all postgres peer" in health(s)[1])
    assert (health(s)[0], runs(s)) == (False, [])

    # The map stands in for the server's account being named postgres.
    (s.postgres.data / "pg_hba.conf").write_text("local all postgres peer map=server\n" + network)
    s.sql("SELECT pg_reload_conf()")
    tick_until(s, lambda: runs(s) and health(s)[0], "20:20")
    assert runs(s) == [moment("20:00")]


def test_a_slow_a_failing_and_a_fatal_schedule_stop_no_other(s):
    s.sql("ALTER DATABASE postgres SET default_transaction_isolation = 'serializable'")
    s.sql("SELECT pg_advisory_lock(1)")
    schedule(s, "a slow", "SELECT pg_advisory_xact_lock(1)")
    schedule(s, "b failing", "DO $$BEGIN RAISE 'no word from Ann'; END$$")
    schedule(s, "c fatal", "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)")
    schedule(s, "d sound", every="1 minute")
    tick_until(s, lambda: moment("20:04") <= max(runs(s), default=moment("00:00")), "20:03")
    ok, detail = health(s)
    assert not ok
    assert '"a slow" has been due' in detail
    assert '"b failing" failed with SQLSTATE P0001: no word from Ann' in detail
    assert '"c fatal" has been due' in detail
    assert "d sound" not in detail
    assert "no word from Ann" not in s.postgres.log()
    s.sql("SELECT pg_advisory_unlock(1)")
    wait_until(lambda: "a slow" not in health(s)[1], "the slow one to finish")


def test_a_statement_timeout_shows_as_the_schedules_error(s):
    s.sql("ALTER DATABASE postgres SET statement_timeout = '500ms'")
    schedule(s, command="SELECT pg_sleep(60)")
    tick_until(s, lambda: "statement timeout" in health(s)[1])


def test_a_run_missed_while_the_server_was_down_is_made_up_once_within_catch_up(s):
    schedule(s, "patient")
    schedule(s, "strict", at="{20:01}", catch_up="10 minutes")
    s.postgres.stop()
    s.postgres.set_clock(moment("20:29"))
    s.postgres.start()
    tick_until(s, lambda: runs(s) and "missed" in health(s)[1], "20:30")
    assert s.sql("SELECT * FROM notify_run_schedules()") == []
    assert runs(s) == [moment("20:00")]
    assert health(s)[1].startswith('"strict" missed its run of 2040-03-01 20:01:00+00')


def test_a_crash_in_the_middle_of_a_run_leaves_exactly_one(s):
    s.connect().execute("SELECT pg_advisory_lock(1)")  # The stack's own session ends too early.
    schedule(s, command=f"{LOG_RUN}; SELECT pg_advisory_xact_lock(1)")
    tick_until(s, lambda: s.one("SELECT count(*) FROM pg_locks WHERE NOT granted"))
    s.postgres.restart("immediate")
    assert runs(s) == []
    tick_until(s, lambda: runs(s), "20:20")
    assert s.sql("SELECT * FROM notify_run_schedules()") == []
    assert runs(s) == [moment("20:00")]


def test_two_callers_at_once_make_one_run_and_a_migration_waits_for_neither(s):
    schedule(s)
    run = "SELECT * FROM notify_run_schedules(as_of => '2040-03-01 20:00Z')"
    first, second = s.connect(autocommit=False), s.connect()
    assert len(first.execute(run).fetchall()) == 1
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(lambda: second.execute(run).fetchall())
        wait_until(lambda: s.one("SELECT count(*) FROM pg_locks WHERE NOT granted"), "the wait")
        s.sql("SET lock_timeout = '5s'")
        try:
            schedule(s)
        finally:
            first.commit()
        assert waiting.result() == []
    assert runs(s) == [moment("20:00")]


def test_a_due_run_outlasts_a_change_of_its_schedule(s):
    schedule(s)
    s.sql("UPDATE cron.job SET active = false")
    s.postgres.set_clock(moment("20:10"))
    assert schedule(s) == moment("20:00")
    assert schedule(s, at="{20:00,21:00}") == moment("20:00")
    assert "No runner has come" in health(s)[1]
    s.sql("SELECT notify_run_schedules()")
    assert schedule(s, at="{20:00,20:05,22:00}") == moment("22:00")
    assert runs(s) == [moment("20:00")]


def test_under_pg_cron_a_command_has_the_rights_of_a_creator_that_cannot_log_in(s):
    s.sql("CREATE ROLE jobs NOLOGIN IN ROLE notify_admin")
    s.sql("SET ROLE jobs")
    schedule(s, "plain")
    schedule(s, "reset", f"SELECT set_config('role', 'none', false); {LOG_RUN}")
    s.sql("RESET ROLE; ALTER ROLE jobs RENAME TO chores")
    tick_until(s, lambda: runs(s) and "42501" in health(s)[1])
    assert s.sql("SELECT who FROM runs") == [("chores",)]


def test_health_reports_a_dead_launcher(s):
    schedule(s)
    launcher = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'pg_cron launcher'"
    s.sql("SELECT pg_terminate_backend(%s)", wait_until(lambda: s.one(launcher), "the launcher"))
    wait_until(lambda: "launcher is not running" in health(s)[1], "the alert")


def test_without_pg_cron_the_rest_works_and_the_error_says_how_to_get_it(stack):
    settings = {"shared_preload_libraries": "notify_ext", "cron.database_name": "postgres"}
    s = ready(stack(settings=settings))
    s.wait_for_status(record(s, "k"), "SENT")
    assert health(s) == (True, "there are no schedules")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="shared_preload_lib"):
        schedule(s, command="SELECT 1")
    s.postgres.restart(settings={"shared_preload_libraries": "notify_ext,pg_cron"})
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="superuser, run CREATE"):
        schedule(s, command="SELECT 1")


def test_the_statement_in_the_warning_connects_a_pg_cron_in_another_database(stack):
    s = prepare(stack(fake_clock=True, senders=0, database="app"), create_cron=False)
    hints, session = [], s.connect()
    session.add_notice_handler(lambda notice: hints.append(notice.message_hint))
    schedule(s, via=session, at="{20:00}")
    assert health(s) == (False, hints[0])
    with s.postgres.connect(database="postgres") as there:
        for _ in range(2):
            there.execute(hints[0].partition("as a superuser: ")[2])
        assert there.execute("SELECT count(*) FROM cron.job").fetchone() == (5,)
        tick_until(s, lambda: runs(s))
        assert health(s) == (True, "1 on time")

        logged = "SELECT count(*) FROM cron.job_run_details WHERE end_time < '2040-03-02'"
        wait_until(lambda: there.execute(logged).fetchone()[0], "a row in the run log")
        s.postgres.set_clock("2040-03-03T12:00Z")
        prune = "SELECT command FROM cron.job WHERE jobname = 'notify_ext log'"
        assert there.execute(there.execute(prune).fetchone()[0]).rowcount > 0


def test_runners_come_and_go_with_schedules_and_with_the_extension(s):
    s.sql("SELECT cron.schedule('theirs', '0 0 1 1 *', 'SELECT 1')")
    for number in range(10):
        schedule(s, f"job {number}")
    assert jobs(s) == 1 + 8
    s.sql("SELECT notify_unschedule(name) FROM notify_schedules WHERE name > 'job 1'")
    assert jobs(s) == 1 + 2
    s.sql("DROP EXTENSION notify_ext")
    tick_until(s, lambda: jobs(s) == 1)
    assert s.one("SELECT jobname::text FROM cron.job") == "theirs"


def test_only_our_old_rows_leave_pg_crons_run_log(s):
    s.sql("SELECT cron.schedule('theirs', '* * * * *', 'SELECT 1')")
    schedule(s)
    old = "SELECT command = 'SELECT 1' FROM cron.job_run_details WHERE end_time < '2040-03-02'"
    tick_until(s, lambda: set(s.sql(old)) == {(True,), (False,)})
    tick_until(s, lambda: set(s.sql(old)) == {(True,)}, day=3)


def test_a_restored_schedule_waits_for_a_resume_and_then_runs_on_the_new_server(s, stack):
    define(s)
    s.sql("CREATE ROLE jobs IN ROLE notify_admin; SET ROLE jobs")
    schedule(s)
    dump = subprocess.check_output(
        [build.pg_program("pg_dump")], env=s.postgres.client_environment()
    )
    s.postgres.stop()

    copy = stack(fake_clock=True, create_extension=False)
    copy.postgres.set_clock(moment("19:55"))
    copy.sql("CREATE ROLE takes_the_number; CREATE ROLE jobs")
    psql = [build.pg_program("psql"), "-Xq", "--set=ON_ERROR_STOP=1"]
    subprocess.run(psql, input=dump, env=copy.postgres.client_environment(), check=True)
    assert "restored from a dump" in health(copy)[1]
    copy.postgres.set_clock(moment("20:01"))
    copy.connect().execute(copy.one("SELECT command FROM cron.job"))
    assert runs(copy) == []
    copy.sql("SELECT notify_resume('*')")
    tick_until(copy, lambda: runs(copy), "20:02")
    assert copy.sql("TABLE runs") == [(moment("20:00"), "jobs")]
    assert jobs(copy) == 1
