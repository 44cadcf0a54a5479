"""What notify_ext aims for."""

from collections.abc import Iterator
from dataclasses import dataclass

from .delivery import RATE
from .measures.ageing import CONTROL, VIEWS
from .measures.throughput import RELAY_CPU
from .results import Result
from .run import DEBEZIUM, OURS, RIVER


@dataclass(frozen=True)
class Target:
    """A bound on one of our figures, or on its ratio to a peer's or to another of ours."""

    measure: str
    label: str
    at_least: float | None = None
    at_most: float | None = None
    peer: str | None = None
    baseline: str | None = None

    def value(self, result: Result) -> float | None:
        """None if it was not measured."""
        ours = result.median(OURS, self.label)
        if ours is None or not (self.peer or self.baseline):
            return ours
        other = result.median(self.peer or OURS, self.baseline or self.label)
        return ours / other if other else None

    def holds(self, value: float) -> bool:
        return value <= self.at_most if self.at_least is None else value >= self.at_least

    def bound(self) -> str:
        text = f"at most {self.at_most}" if self.at_least is None else f"at least {self.at_least}"
        other = self.peer or self.baseline
        return f"{text} times {other}" if other else text


def _targets() -> Iterator[Target]:
    for fcm in ("FCM in 0 ms", "FCM in 200 ms"):
        yield Target("drain", f"{fcm}: {RATE}", at_least=2, peer=RIVER)
        yield Target("drain", f"{fcm}: CPU, all (µs each)", at_most=0.5, peer=RIVER)
        yield Target("urgent", f"{fcm}: p99 (ms)", at_most=100)
    yield Target("relay", RELAY_CPU, at_most=0.5, peer=DEBEZIUM)
    for clients in ("1 client (a second)", "8 clients (a second)"):
        yield Target("record", f"record, {clients}", at_least=1, baseline=f"bare INSERT, {clients}")
    yield Target("audience", f"all: {RATE}", at_least=2, peer=RIVER)
    backend = "backend, private (MB)"
    yield Target("audience", f"all: {backend}", at_most=1.1, baseline=f"a quarter: {backend}")
    for load in ("idle", "1,000 a second"):
        yield Target("latency", f"{load}: median (ms)", at_most=5)
        yield Target("latency", f"{load}: p99 (ms)", at_most=25)
    for rows, view_ms in (("future", 200), ("paused", 200), ("finished", 50)):
        yield Target(
            "history", f"{rows}: {RATE}", at_least=0.9, baseline=f"{rows}: {CONTROL}, {RATE}"
        )
        for view in VIEWS:
            yield Target("history", f"{rows}: {view} (ms)", at_most=view_ms)
    # Full recovery, give or take the spread between runs.
    for phase, share in (("held", 0.8), ("after", 0.95)):
        yield Target(
            "snapshot", f"{phase}: {RATE}", at_least=share, baseline=f"{phase}: {CONTROL}, {RATE}"
        )
    yield Target("memory", "10,000 a second: sender, resident (MB)", at_most=100)
    yield Target("memory", "10,000 a second: worker, private (MB)", at_most=30)


TARGETS = list(_targets())
