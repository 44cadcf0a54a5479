"""notify-top, in a pipe and on a terminal, as a role that has only notify_monitor."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from helpers import call, define, ready, record, record_many
from sender_helpers import NO_RETRIES, wait_for_ok
from server_helpers import deliver
from stack import build, wait_until
from stack.process import clean_environment
from stack.terminal import Terminal

RESTORED = b"\033[?25h\033[?1049l"


@pytest.fixture
def s(stack):
    s = ready(stack(**NO_RETRIES), users=2)
    s.sql("CREATE ROLE watcher LOGIN IN ROLE notify_monitor")
    wait_for_ok(s, "sender")
    return s


def command(s, *flags, user="watcher"):
    return [build.program("notify-top"), "--database", s.postgres.conninfo(user), *flags]


def run(arguments):
    return subprocess.run(arguments, env=clean_environment(), capture_output=True, text=True)


def watch(s, columns=80, rows=24, interval="0.1", **env):
    return Terminal(command(s, "--interval", interval), columns, rows, env)


def fields(text, start):
    """Of the last line that starts so."""
    return re.split(r"  +", [line for line in text.splitlines() if line.startswith(start)][-1])


def test_in_a_pipe_it_prints_one_reading_and_its_status_tells_the_health(s):
    s.emulator.fail("phone-2", "invalid-argument")
    record_many(s, 1500)
    record(s, "refused", user=2)
    record(s, "no device", user=3)
    record(s, "sent", campaign="sale")
    for number in range(3):
        record(s, f"later {number}", campaign="sale", send_at="2999-01-01")
    expected = {"PENDING": 3, "SENT": 1501, "SKIPPED": 1, "DEAD": 1}
    wait_until(lambda: s.counts() == expected, s.counts)

    done = run(command(s))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("notify-top  all ok") and "\033" not in done.stdout
    assert "ok    gate         delivery is on" in done.stdout
    assert fields(done.stdout, "bulk")[4:] == ["0", "3", "0"]
    news = fields(done.stdout, "news")
    assert news[1:4] + news[5:] == ["1,501", "1", "99.9%", "1", "NO_TOKEN"]
    assert fields(done.stdout, "sale")[1:3] == ["█" * 7 + "░" * 23, "25.0%"]

    call(s, "notify_pause", campaign="sale")
    done = run(command(s, "--once"))
    assert done.returncode == 1 and "FAIL  pauses" in done.stdout
    assert fields(done.stdout, "sale")[3:5] == ["paused", "4"]


def test_what_keeps_it_from_reading_is_said_in_a_line(s):
    s.sql("CREATE ROLE stranger LOGIN")
    top = build.program("notify-top")
    for arguments, cause in [
        (command(s, user="stranger"), "GRANT notify_monitor TO stranger"),
        (command(s, user="nobody"), 'role "nobody" does not exist'),
        ([top, "-d", s.postgres.conninfo("watcher", "template1")], "is not installed"),
        ([top, "-d", f"host={s.folder}"], "cannot connect"),
        ([top, "-d", f"host={s.folder} password=my hunter2"], "not a valid connection string"),
        (command(s, "password=hunter2"), "a value has no flag"),
        (command(s, "--interval=0"), "--interval must be"),
        (command(s, "--interval=nan"), "--interval must be"),
        (command(s, "--interval=soon"), "--interval"),
        (command(s, "--onec"), "unknown flag --onec"),
    ]:
        done = run(arguments)
        assert (done.returncode, done.stdout) == (2, "")
        (line,) = done.stderr.splitlines()
        assert cause in line and "hunter2" not in line


def test_it_finds_the_extension_in_any_schema(stack):
    s = stack(create_extension=False)
    s.sql('CREATE SCHEMA "My {App}"; CREATE EXTENSION notify_ext SCHEMA "My {App}"')
    s.sql("CREATE ROLE watcher LOGIN IN ROLE notify_monitor")
    assert 'USAGE on schema "My {App}"' in run(command(s)).stderr
    s.sql('GRANT USAGE ON SCHEMA "My {App}" TO watcher')
    done = run(command(s))
    assert "FAIL  sender" in done.stdout and "WAITED" in done.stdout


def test_it_follows_a_campaign_to_its_end(s):
    call(s, "notify_pause", campaign="sale")
    record(s, "one", campaign="sale")
    with watch(s) as top:
        top.wait_for("1 problem", "░" * 16, "paused")
        call(s, "notify_resume", "*")
        top.wait_for("all ok", "█" * 16, "100.0%", "done", "TREND")
        assert b"\033[32m" in top.output


@pytest.mark.parametrize("how", ["q", "\x03", signal.SIGTERM])
def test_it_gives_the_terminal_back(s, how):
    with watch(s, NO_COLOR="1") as top:
        top.wait_for("all ok")
        assert not top.echoes
        top.type(how) if isinstance(how, str) else top.process.send_signal(how)
        assert top.wait() == 0
        assert top.output.endswith(RESTORED) and top.echoes
        assert not re.search(rb"\033\[[\d;]*m", top.output)


def test_ctrl_z_gives_the_terminal_back_until_it_continues(s):
    with watch(s) as top:
        top.wait_for("all ok")
        top.type("\x1a")
        status = Path(f"/proc/{top.process.pid}/status")
        wait_until(lambda: top.text() and "(stopped)" in status.read_text(), "it to stop")
        assert top.echoes
        top.process.send_signal(signal.SIGCONT)
        wait_until(lambda: not top.echoes, "it to take the terminal again")


def test_it_fits_every_size_and_keeps_problems_in_sight(s):
    for number in range(20):
        define(s, f"category {number}")
        record(s, str(number), category=f"category {number}", campaign=f"campaign {number}")
    s.wait_until_drained()
    s.configure(enabled=False)
    with watch(s, 120, 70, interval="3600") as top:
        assert "more" not in top.wait_for("campaign 0 ", "campaign 19", "nothing is paused")
        top.resize(80, 24)
        screen = top.wait_for("FAIL  gate", "pg_reload_conf()", "ok    relay, kafka", "CAMPAIGN")
        wait_until(lambda: top.text().count("… and ") == 2, top.text)
        assert "PAUSED" in screen
        for size in [(1, 1), (19, 2), (20, 200), (500, 3)]:
            top.resize(*size)
            wait_until(lambda: top.text().strip(), "a new picture")
        top.resize(40, 40)
        assert "PAUSED" not in top.wait_for("FAIL  gate", "WAITED", "CAMPAIGN")


def test_names_keep_their_columns_and_cannot_steer_the_terminal(s):
    names = ["plain", "봄맞이 세일 🎉", "cafe\u0301", "긴" * 60, "a\033[2J\r\n\a\x9b\u202eb"]
    for name in names:
        record(s, name, campaign=name)
    s.wait_until_drained()
    call(s, "notify_pause", campaign=names[-1])
    with watch(s, 90, 40) as top:
        wait_until(lambda: top.text().count("done") == len(names), top.text)
        top.wait_for(names[1], "긴…", "a\ufffd[2J" + "\ufffd" * 5 + "b")
        rows = [[row[x].data for x in range(90)] for row in top.screen.buffer.values()]
        assert len({row.index("█") for row in rows if "█" in row}) == 1
        piped = run(command(s)).stdout
        assert names[3] in piped
        for output in (piped, top.output.decode(errors="ignore")):
            assert not any(harm in output for harm in ("\033[2J", "\a", "\x9b", "\u202e"))


def test_it_outlasts_a_lock_a_restart_and_a_server_that_hangs(s):
    deliver(s, "first")
    with watch(s) as top:
        top.wait_for("all ok", "news")
        with s.postgres.connect(autocommit=False) as dba:
            dba.execute("LOCK notify_ext.work")
            top.wait_for("FAIL  figures", "lock timeout")
        top.wait_for("all ok", "news")

        s.postgres.stop()
        top.wait_for("OUT OF DATE", "cannot connect", "news")
        s.postgres.start()
        top.wait_for("all ok")

        backend = s.one("SELECT pid FROM pg_stat_activity WHERE application_name = 'notify-top'")
        with s.postgres.frozen(backend):
            top.wait_for("OUT OF DATE", "waiting for PostgreSQL")
            top.type("\x03")
            assert top.wait() == 0
