"""What the comparisons need from a system that delivers. A peer is one more subclass."""

import abc
import contextlib
from collections.abc import Mapping
from typing import Self

from stack import Postgres
from stack.emulator import Emulator

# The same for every contender. Durability is on, as in production.
POSTGRES_SETTINGS = {
    "fsync": True,
    "shared_buffers": "1GB",
    "max_wal_size": "8GB",
    "dynamic_shared_memory_type": "posix",
}
TITLE = "Your order has shipped"
BODY = "It left the warehouse this morning and should reach you by Thursday."
DATA = '{"screen": "orders", "order": "1001"}'
# Of user number u. Real registration tokens are about 160 characters long.
TOKEN = "repeat(md5(u::text), 5)"

Processes = Mapping[str, list[int]]


def numbers(count: int, first: int = 1) -> str:
    return f"generate_series({first}, {first + count - 1}) u"


class Contender(abc.ABC):
    """A context manager. It starts with delivery held, on a cluster and an emulator of its own."""

    postgres: Postgres
    emulator: Emulator

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            self.start(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @abc.abstractmethod
    def start(self, cleanup: contextlib.ExitStack) -> None: ...

    @abc.abstractmethod
    def add_users(self, count: int) -> None:
        """Users 1 to `count`, each with one device."""

    @abc.abstractmethod
    def record_audience(self, count: int, key: str) -> None:
        """One notification each for users 1 to `count`, in the quickest way it has."""

    @abc.abstractmethod
    def set_delivery(self, on: bool) -> None: ...

    @abc.abstractmethod
    def statuses(self) -> dict[str, int]:
        """How many notifications its database has, by notify_ext's names for the statuses."""

    def finished(self) -> int:
        """Asked over and over at the end of a drain."""
        return sum(self.statuses().get(each, 0) for each in ("SENT", "SKIPPED", "DEAD"))

    @abc.abstractmethod
    def programs(self) -> Processes:
        """Its process ids outside PostgreSQL, by name."""

    def backends(self) -> Processes:
        """Its process ids inside PostgreSQL, by name."""
        return {}
