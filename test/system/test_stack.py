"""The local stack itself, on which every other system test relies."""

import contextlib
import datetime
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from stack import Postgres, build, wait_until
from stack.logs import crash_restarts


def processes_naming(folder):
    found = []
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if os.fsencode(folder) in command_line.read_bytes():
                found.append(int(command_line.parent.name))
    return found


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_nothing_outlives_the_program_that_started_the_stack(number):
    script = """
import signal, stack
stack.process.exit_on_signals()
signal.signal(signal.SIGINT, signal.default_int_handler)
with stack.Stack(create_extension=False) as s:
    print(stack.process.scratch_root(), flush=True)
    signal.pause()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=build.ROOT / "scripts", stdout=subprocess.PIPE
    ) as owner:
        root = Path(owner.stdout.readline().decode().strip())
        assert processes_naming(root / "pg-")
        owner.send_signal(number)
    wait_until(lambda: not root.exists() and not processes_naming(root), "everything to be gone")


@pytest.mark.crashes_server
def test_a_crash_restart_is_noticed(stack):
    s = stack(create_extension=False)
    assert not crash_restarts(s.postgres.log())
    os.kill(s.one("SELECT pg_backend_pid()"), signal.SIGKILL)
    wait_until(lambda: crash_restarts(s.postgres.log()), "the crash in the log")


def test_the_server_clock_can_be_set_while_it_runs(stack):
    s = stack(create_extension=False, fake_clock=True)
    s.postgres.set_clock("2040-03-01T12:00+09:00")
    assert s.one("SELECT current_date") == datetime.date(2040, 3, 1)
    s.postgres.advance_clock(datetime.timedelta(days=2))
    assert s.one("SELECT current_date") == datetime.date(2040, 3, 3)


def test_a_standby_follows_its_primary_through_reloads_and_restarts(stack):
    primary = stack(create_extension=False, database="app").postgres
    primary.reload({"work_mem": "7MB"})
    assert primary.one("SHOW work_mem") == "7MB"
    with contextlib.closing(Postgres(standby_of=primary)) as standby:
        standby.start().use_database("app")
        primary.restart("immediate")
        primary.sql("CREATE TABLE copied ()")
        wait_until(lambda: standby.one("SELECT to_regclass('copied')"), "the table on the standby")
