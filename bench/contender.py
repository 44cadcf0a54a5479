"""What the measures need from a system under test. A peer is one more subclass."""

import abc
from collections.abc import Mapping
from typing import Any, Self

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


class Contender(abc.ABC):
    """A context manager. It starts with delivery held, on a cluster and an emulator of its own."""

    postgres: Postgres
    emulator: Emulator

    @abc.abstractmethod
    def __init__(
        self, *, broker: bool | str, settings: Mapping[str, object], emulator: Mapping[str, Any]
    ) -> None:
        """`settings` are added to POSTGRES_SETTINGS; `emulator` holds arguments for Emulator."""

    @abc.abstractmethod
    def __enter__(self) -> Self: ...

    @abc.abstractmethod
    def __exit__(self, *_: object) -> None: ...

    @abc.abstractmethod
    def add_users(self, count: int) -> None:
        """Users 1 to `count`, each with one device."""

    @abc.abstractmethod
    def record_call(self, user: str, key: str) -> str:
        """An SQL expression that records one notification and gives its id."""

    def record_audience(self, count: int, key: str) -> None:
        """One notification each for users 1 to `count`, in the quickest way it has."""
        call = self.record_call("u", "%s::text")
        self.postgres.sql(f"SELECT count({call}) FROM generate_series(1, %s) u", key, count)

    @abc.abstractmethod
    def set_delivery(self, on: bool) -> None: ...

    @abc.abstractmethod
    def recorded(self) -> int: ...

    @abc.abstractmethod
    def sent(self) -> int:
        """How many notifications its database shows as delivered."""

    @abc.abstractmethod
    def programs(self) -> dict[str, list[int]]:
        """Its process ids outside PostgreSQL, by name."""

    @abc.abstractmethod
    def backends(self) -> dict[str, list[int]]:
        """Its process ids inside PostgreSQL, by name."""
