"""What a run is made of."""

import random
from dataclasses import dataclass

SENDERS = ("sender-1", "sender-2", "sender-3")
WRITERS = 4
LEASE = 4
MAX_RETRIES = 6
LATENCY_MS = 30


@dataclass(frozen=True)
class Plan:
    seed: int = 1
    size: int = 200_000  # The least number of notifications to commit.
    rate: int = 1500  # Calls a second, all writers together.
    faults: str = "all"  # A key of faults.SCHEDULES.
    broker: bool = True
    pause: float = 3  # The mean time between two faults of one part.
    in_flight: float = 0.5  # See journal.Setup.

    @property
    def users(self) -> int:
        return max(self.size // 10, 200)

    def random(self, purpose: str) -> random.Random:
        return random.Random(f"{self.seed} {purpose}")
