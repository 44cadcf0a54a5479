"""Delay from the commit timestamp, which precedes the commit's fsync, to the request's arrival."""

import statistics

from .delivery import Delivery, Expected
from .load import KEY, USER, pgbench
from .notify_ext import NotifyExt, record_call
from .run import Figures


class Delays:
    """Records single notifications, on a system that was started with log_arrivals."""

    def __init__(self, system: NotifyExt, users: int) -> None:
        self._system, self._users = system, users
        self._delivery = Delivery(system)
        self._log_start = system.emulator.log_file.stat().st_size
        self._recorded = self._recorded_earlier = self._seconds = 0
        system.postgres.sql("DROP TABLE IF EXISTS recorded")
        system.postgres.sql("CREATE UNLOGGED TABLE recorded (id bigint)")

    def record(self, *, rate: int, clients: int, seconds: int) -> None:
        statement = f"INSERT INTO recorded SELECT {record_call(USER, KEY)}"
        options = {"users": self._users, "clients": clients, "seconds": seconds, "rate": rate}
        self._recorded_earlier = self._recorded
        self._recorded += pgbench(self._system.postgres, statement, **options).transactions
        self._seconds += seconds

    def others_delivered(self) -> int:
        """Too high by up to the last call's rows, as some of those may still be under way."""
        return self._delivery.emulator("delivered") - self._recorded_earlier

    def figures(self, others: int = 0) -> Figures:
        """Waits for its own notifications and for `others`."""
        self._delivery.wait(Expected(self._recorded + others))
        query = "SELECT id, pg_xact_commit_timestamp(xmin) FROM recorded"
        commits = {b"%d" % each: at.timestamp() for each, at in self._system.postgres.sql(query)}
        # Emulator.requests() would keep an object for each of millions of lines.
        with self._system.emulator.log_file.open("rb") as log:
            log.seek(self._log_start)
            arrivals = {each: int(at) for at, each, _ in map(bytes.split, log) if each in commits}
        delays = [arrivals[each] / 1000 - at * 1000 for each, at in commits.items()]
        percentiles = statistics.quantiles(delays, n=100, method="inclusive")
        return {
            "commits (a second)": self._recorded / self._seconds,
            "median (ms)": percentiles[49],
            "p99 (ms)": percentiles[98],
        }
