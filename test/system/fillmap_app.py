"""examples/fillmap on a stack with a movable clock, as the app's own role uses it."""

import subprocess
from datetime import datetime

from fillmap_model import GRIDS, MISSION_GRIDS, SEOUL, Push, dong_of
from helpers import call
from stack import build, wait_until

EXAMPLE = build.ROOT / "examples/fillmap"
ZONES = ["UTC", "Asia/Seoul", "America/Los_Angeles"]


def in_seoul(moment):
    return datetime.fromisoformat(moment).replace(tzinfo=SEOUL)


class App:
    """app.upload(...) and the like call the example's functions; `via` is another session."""

    def __init__(self, stack, start, zone="UTC", **options):
        self.s = s = stack(fake_clock=True, senders=0, settings={"timezone": zone}, **options)
        # While it is down, as `start` may lie in the past.
        s.postgres.stop()
        s.postgres.set_clock(in_seoul(start))
        s.postgres.start()
        self.psql("setup.sql", "postgres")
        self.psql("load.sql", "fillmap")
        self.session = self.connect()
        assert self.sql("SHOW timezone") == [(zone,)]
        for grid in GRIDS:
            row = (grid, dong_of(grid), grid in MISSION_GRIDS)
            self.sql("INSERT INTO fillmap.grids VALUES (%s, %s, %s)", *row)
        self._pushes_read = 0
        s.start_sender()

    def __getattr__(self, function):
        def run(*arguments, via=None):
            return call(self.s, f"fillmap.{function}", *arguments, via=via or self.session)

        return run

    def psql(self, script, role):
        command = [build.pg_program("psql"), "-Xq", "-U", role, "-f", EXAMPLE / script]
        environment = self.s.postgres.client_environment()
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")

    def connect(self, autocommit=True):
        return self.s.connect("fillmap", autocommit)

    def sql(self, query, *parameters):
        cursor = self.session.execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def set_score(self, grid, score):
        query = """
            INSERT INTO fillmap.hot_scores VALUES (%s, %s)
            ON CONFLICT (grid_id) DO UPDATE SET score = excluded.score"""
        self.sql(query, grid, score)

    def move_to(self, moment):
        """Sets the clock forward to a time in Seoul, and lets the schedules do what is due."""
        self.drain()
        self.s.postgres.set_clock(in_seoul(moment) if isinstance(moment, str) else moment)
        # This also waits for a run that pg_cron has begun.
        assert self.sql("SELECT * FROM notify_run_schedules() WHERE error IS NOT NULL") == []

    def drain(self):
        """Waits until nothing is left that could go out now."""
        query = """
            SELECT event_key, status FROM notify_outbox
            WHERE status IN ('PENDING', 'PUBLISHED', 'SENDING') AND NOT category = ANY (
                      SELECT name FROM notify_categories WHERE paused)
              AND (status <> 'PENDING' OR due_at <= clock_timestamp())
            LIMIT 5"""
        wait_until(lambda: not self.sql(query), lambda: f"delivery of {self.sql(query)}")

    def new_pushes(self):
        """What has reached the emulator since the last call, in order of arrival."""
        self.drain()
        pushes = self.s.emulator.pushes()[self._pushes_read :]
        self._pushes_read += len(pushes)
        query = "SELECT id, user_id::bigint, event_key FROM notify_outbox WHERE id = ANY (%s)"
        events = {id: event for id, *event in self.sql(query, [p.notify_id for p in pushes])}
        return [Push(p.token, *events[p.notify_id], p.title, p.body) for p in pushes]
