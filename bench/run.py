"""What a measure is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any

from stack import StackError

from .broker import Broker
from .contender import Contender
from .notify_ext import NotifyExt
from .river import River

OURS, RIVER, DEBEZIUM = "notify_ext", "river", "debezium"
FULL_SIZE = 500_000

# By label. A label ends with its unit, and is the same at any size.
Figures = dict[str, float]


@dataclass(frozen=True)
class Run:
    """Every size follows from `rows`, the backlog of `drain`."""

    contender: str
    broker: Broker
    rows: int
    seconds: int
    hold: int
    fcm_latencies: list[int]

    def scaled(self, full: int) -> int:
        """The size that stands for `full` in this run."""
        return max(full * self.rows // FULL_SIZE, 1)

    def ours(self, *, broker: bool = True, **options: Any) -> NotifyExt:
        return NotifyExt(self.broker if broker else Broker(False), **options)

    def start(self, *, broker: bool = True, latency_ms: int = 0) -> Contender:
        if self.contender == RIVER:
            return River(latency_ms)
        return self.ours(broker=broker, latency_ms=latency_ms)


def check(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise StackError(f"the run does not count: {what} is {actual}, not {expected}")


def labelled(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix}: {label}": value for label, value in figures.items()}
