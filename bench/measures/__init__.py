"""The measures. Each runs once on a fresh stack, checks its counts, and gives figures by label."""

from collections.abc import Callable
from dataclasses import dataclass

from ..run import DEBEZIUM, OURS, RIVER, Figures, Run
from .ageing import history, snapshot
from .calls import calls
from .latency import latency, urgent
from .recording import audience, record
from .shapes import shapes
from .throughput import drain, memory, relay, scaling


@dataclass(frozen=True)
class Measure:
    take: Callable[[Run], Figures]
    runs: int = 1
    contenders: tuple[str, ...] = (OURS,)


MEASURES = {
    measure.take.__name__: measure
    for measure in (
        Measure(drain, 3, (OURS, RIVER)),
        Measure(relay, 1, (OURS, DEBEZIUM)),
        Measure(record, 3),
        Measure(audience, 3, (OURS, RIVER)),
        *map(Measure, (latency, urgent, memory, scaling, shapes, calls, history, snapshot)),
    )
}
