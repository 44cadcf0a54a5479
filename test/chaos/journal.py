"""The writers' log: one JSON line for each thing that the run did. Times are epoch seconds."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

WRITERS_LOG = "writers.log"
EMULATOR_LOG = "emulator.log"

Fate = Literal["committed", "rolled_back", "unknown"]


@dataclass
class Setup:
    devices: dict[str, int]  # Token to user, for the devices that stay with one user.
    caps: dict[str, int]
    max_retries: int
    in_flight: float  # The longest that a request may take from its arrival to being recorded.


@dataclass(kw_only=True)
class Step:
    """One call, with the span and the end of its transaction."""

    transaction: str = ""
    began: float = 0
    ended: float = 0
    fate: Fate = "committed"


@dataclass
class Record(Step):
    title: str  # Unique, so that a push names the call that it came from.
    user: int
    category: str
    key: str
    send_at: float | None = None
    expires_at: float | None = None
    id: int | None = None


@dataclass
class Cancel(Step):
    user: int
    key: str
    found: bool = False


@dataclass
class Choice(Step):
    user: int
    category: str
    enabled: bool


@dataclass
class Move(Step):
    token: str
    user: int


@dataclass
class Fault:
    name: str
    began: float
    ended: float
    sender: str = ""  # Each sender has a project of its own, by which the emulator knows it.


@dataclass
class Final:
    """A row of notify_outbox when the run is over."""

    id: int
    title: str
    status: str
    reason: str | None = None
    finished_at: float | None = None
    published: bool = False


Entry = Setup | Record | Cancel | Choice | Move | Fault | Final
_KINDS = {kind.__name__: kind for kind in Entry.__args__}


@dataclass
class Journal:
    path: Path
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, *entries: Entry) -> None:
        lines = [json.dumps([type(entry).__name__, vars(entry)]) + "\n" for entry in entries]
        with self._lock, self.path.open("a") as log:
            log.writelines(lines)

    def __iter__(self) -> Iterator[Entry]:
        with self.path.open() as log:
            for line in log:
                kind, fields = json.loads(line)
                yield _KINDS[kind](**fields)
