"""Plays the ```psql blocks of a page through psql, on a stack with a fixed clock.

In a block, `=# ` begins a statement and `-# ` continues it; the lines that follow are its output,
then a `[push]` line for each request that FCM got. `=# -- at 2027-03-02 07:00+09` moves the clock.
In output, `…` stands for any text. Comments between blocks do what the reader need not see:

    <!-- stack: {"enabled": false, "senders": 0} -->   arguments of the `stack` fixture
    <!-- setup: SELECT ... -->                         SQL, of any number of lines
    <!-- fail: ana-phone unregistered -->              an answer of the emulator's
"""

import json
import re
import subprocess

from stack import build, cli, wait_until

START = "2027-03-01 09:00+00"
PART = re.compile(
    r"^```psql\n(?P<block>.*?)^```$|<!-- (?P<verb>setup|fail):(?P<text>.*?)-->", re.M | re.S
)
EXCHANGE = re.compile(r"(=# .*\n(?:-# .*\n)*)((?:(?!=# ).*\n)*)")
VOID_RESULT = re.compile(r".*\n[-+]+\n([ |]*\n)+\(\d+ rows?\)\n+")
END = "end of output"
BUSY = """
    SELECT enabled AND NOT notify_ext.is_restored() AND EXISTS (
        SELECT FROM notify_outbox
        WHERE status = 'SENDING'
           OR status IN ('PENDING', 'PUBLISHED') AND due_at <= clock_timestamp()
           AND NOT notify_ext.is_paused(notify_ext.category_id(category), coalesce(campaign, '')))
    FROM notify_ext.settings()"""


def stack_options(page):
    found = re.search(r"<!-- stack:(.*?)-->", page, re.S)
    return {"fake_clock": True, "device_max_age": 0, **(json.loads(found[1]) if found else {})}


def statement_of(typed):
    return re.sub(r"^[=-]# ", "", typed, flags=re.M)


def _outline(output):
    """Without what differs from run to run: a running clock's readings, and so column widths."""
    output = re.sub(r":\d\d:\d\d\.\d+", ":mm:ss", output)
    return re.sub(r" *\n *", "\n", re.sub(r"([ -])\1+", r"\1", output)).strip()


def _matches(shown, real):
    return re.fullmatch(".*".join(map(re.escape, _outline(shown).split("…"))), _outline(real))


class Player:
    """`start` is the `stack` fixture."""

    def __init__(self, start, page):
        options = stack_options(page)
        self.page = page
        self.stack = s = start(**options | {"senders": 0})
        s.postgres.stop()
        s.postgres.set_clock(START)
        s.postgres.start()
        keys = [s.emulator.credentials_for(project) for project in s.emulator.projects]
        for _ in range(options.get("senders", 1)):
            s.start_sender(credentials=keys)
        beating = "SELECT count(*) FROM notify_ext.sender"
        wait_until(lambda: not s.senders or s.one(beating) == len(s.senders), "the senders")
        self._requests_shown = 0
        self._psql = subprocess.Popen(
            [build.pg_program("psql"), "-X", "--pset=null=NULL", "--set=SHOW_CONTEXT=never"],
            env={**s.postgres.client_environment(), "PGCLIENTENCODING": "UTF8"},
            cwd=build.ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def play(self):
        """The page, with the real output wherever it showed something else."""
        with self._psql:
            return PART.sub(self._play_part, self.page)

    def _play_part(self, part):
        if part["verb"] == "setup":
            output = self._run(part["text"] + ";")
            assert "ERROR:" not in output, output
        elif part["verb"] == "fail":
            self.stack.emulator.fail(*part["text"].split())
        else:
            assert part["block"].startswith("=# "), f"no statement in:\n{part[0]}"
            return f"```psql\n{EXCHANGE.sub(self._play_exchange, part['block'])}```"
        return part[0]

    def _play_exchange(self, exchange):
        typed, shown = exchange.groups()
        if moment := re.match(r"=# -- at ([\d-]+ [\d:]+[+-][\d:]+)", typed):
            self.stack.postgres.set_clock(moment[1])
        real = self._run(statement_of(typed))
        gap = "\n" if shown.endswith("\n\n") or shown == "\n" else ""
        return typed + (shown if _matches(shown, real) else real + gap)

    def _run(self, statement):
        # \r drops a statement that lacks its semicolon, which would otherwise join the next.
        print(
            statement,
            r"\set QUIET on \r \set QUIET off",
            rf"\echo {END}",
            sep="\n",
            file=self._psql.stdin,
            flush=True,
        )
        output = ""
        while (line := self._psql.stdout.readline()) != END + "\n":
            assert line, f"psql ended:\n{output}"
            output += line
        output = VOID_RESULT.sub("", output)
        lines = [line.rstrip() for line in output.splitlines()]
        lines = [line for line in lines if line and not re.fullmatch(r"\([1-9]\d* rows?\)", line)]
        return "".join(f"{line}\n" for line in lines + self._pushes_once_quiet())

    def _pushes_once_quiet(self):
        s = self.stack
        s.connect().close()  # The server takes a connection only once a reload has reached all.
        if s.senders:
            wait_until(lambda: not s.one(BUSY), lambda: f"a quiet pipeline; it has {s.counts()}")
        requests = s.emulator.requests()[self._requests_shown :]
        self._requests_shown += len(requests)
        requests.sort(key=lambda request: (request.notify_id, request.token))
        return [f"[push] {cli.describe_push(request)}" for request in requests]
