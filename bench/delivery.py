"""Timing a delivery, and checking it against the emulator's own counts."""

import time
from dataclasses import dataclass

from stack import StackError, wait_until

from . import usage
from .contender import Contender
from .run import Figures, check

STALL_TIMEOUT = 90
RATE = "rate (a second)"


@dataclass(frozen=True)
class Expected:
    """None stands for a count that chance or timing decides."""

    finished: int
    unsent: int | None = 0  # of the finished
    refused: int | None = 0  # requests
    devices: int = 1  # a notification


class Delivery:
    """Counts from the moment that it is made."""

    def __init__(self, system: Contender) -> None:
        self._system = system
        self._stats, self._statuses = system.emulator.stats(), system.statuses()
        self._finished = system.finished()

    def emulator(self, counter: str) -> int:
        return self._system.emulator.stats()[counter] - self._stats[counter]

    def database(self, *statuses: str) -> int:
        now = self._system.statuses()
        return sum(now.get(each, 0) - self._statuses.get(each, 0) for each in statuses)

    def finish(self, expected: Expected) -> float:
        """Returns the time.monotonic() at which the database showed all as finished."""
        # The emulator first, as polling the database would slow it down.
        if expected.unsent is not None:
            self._wait_for_pushes((expected.finished - expected.unsent) * expected.devices)

        def finished_at() -> float | None:
            asked = time.monotonic()
            return asked if self._system.finished() - self._finished >= expected.finished else None

        return wait_until(finished_at, "the results to be stored", STALL_TIMEOUT)

    def wait(self, expected: Expected) -> float:
        at = self.finish(expected)
        self.check(expected)
        return at

    def check(self, expected: Expected) -> None:
        sent, pushes = self.database("SENT"), self.emulator("delivered")
        check("the emulator's count of pushes", pushes, sent * expected.devices)
        if expected.unsent is not None:
            check("the count of sent notifications", sent, expected.finished - expected.unsent)
        if expected.refused is not None:
            check("the count of requests", self.emulator("requests"), pushes + expected.refused)

    def _wait_for_pushes(self, total: int) -> None:
        seen, seen_at, pause = 0, time.monotonic(), 0.001
        while (pushes := self.emulator("delivered")) < total:
            if pushes > seen:
                seen, seen_at = pushes, time.monotonic()
            elif time.monotonic() - seen_at > STALL_TIMEOUT:
                raise StackError(
                    f"delivery stalled at {seen} of {total}: {self._system.statuses()}"
                )
            time.sleep(pause := min(pause * 1.2, 0.05))


def settle_database(system: Contender) -> None:
    """So that no debt of the set-up is paid in the timed part."""
    system.postgres.sql("VACUUM ANALYZE")
    system.postgres.sql("CHECKPOINT")


def drain_backlog(system: Contender, expected: Expected) -> Figures:
    """From switching delivery on until all show as finished. It leaves delivery held."""
    delivery = Delivery(system)
    before, started = usage.cpu_seconds(system), time.monotonic()
    system.set_delivery(True)
    elapsed = delivery.finish(expected) - started
    count = expected.finished * expected.devices
    cpu = usage.cpu_each(before, usage.cpu_seconds(system), count)
    delivery.check(expected)
    system.set_delivery(False)
    return {RATE: count / elapsed} | {f"CPU, {part} (µs each)": each for part, each in cpu.items()}


def drain_audience(system: Contender, users: int, key: str, *, settle: bool = True) -> Figures:
    system.record_audience(users, key)
    if settle:
        settle_database(system)
    return drain_backlog(system, Expected(users))


def warm_up(system: Contender, users: int) -> None:
    """Opens connections, joins groups and warms the JVM."""
    drain_audience(system, users, f"warm-up:{time.monotonic_ns()}", settle=False)
