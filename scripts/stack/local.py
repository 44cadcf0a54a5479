"""The whole pipeline on one machine: PostgreSQL, a broker, senders and the FCM emulator."""

import contextlib
import shutil
from collections.abc import Mapping
from typing import Any

from . import build, installation
from .emulator import Emulator
from .kafka import Kafka
from .postgres import Connection, Postgres, Settings
from .process import scratch_folder
from .sender import Sender
from .waiting import wait_until

SENDER_ROLE = "sender"
UNFINISHED = ("PENDING", "PUBLISHED", "SENDING")


class Stack:
    """A context manager. The gate is on unless `settings` has notify_ext.enabled off.

    `broker` is True for a broker of its own, False for none, or one that is running already:
    a Kafka, or host:port. `emulator` holds arguments for Emulator. `fake_clock` is as for
    Postgres, and `full_speed` as for Kafka.
    """

    def __init__(
        self,
        *,
        broker: bool | str | Kafka = False,
        settings: Settings | None = None,
        senders: int = 1,
        topic_prefix: str = "",
        database: str = "postgres",
        create_extension: bool = True,
        fake_clock: bool = False,
        full_speed: bool = False,
        emulator: Mapping[str, Any] | None = None,
    ) -> None:
        self._cleanup = contextlib.ExitStack()
        self.folder = scratch_folder("stack")
        self._cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self._owns_broker = broker is True
        if broker is True:
            broker = Kafka(full_speed=full_speed)
            self._cleanup.callback(broker.close)
        self.kafka = broker if isinstance(broker, Kafka) else None
        self.brokers = broker.address if isinstance(broker, Kafka) else broker or ""
        self.topic_prefix = topic_prefix
        self.urgent_topic = f"{topic_prefix}notification.send"
        self.bulk_topic = f"{topic_prefix}notification.send.bulk"
        ours = {
            "notify_ext.database": database,
            "notify_ext.enabled": True,
            "notify_ext.kafka_brokers": self.brokers,
            "notify_ext.topic_prefix": topic_prefix,
        }
        self.postgres = Postgres(ours | dict(settings or {}), fake_clock=fake_clock)
        self._cleanup.callback(self.postgres.close)
        self.senders: list[Sender] = []
        self._database = database
        self._create_extension = create_extension
        self._initial_senders = senders if create_extension else 0
        self._emulator_options = emulator or {}
        self._emulator: Emulator | None = None

    def __enter__(self) -> "Stack":
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> "Stack":
        if self.kafka and self._owns_broker:
            self.kafka.start()
        self.postgres.start()
        if self._database != "postgres":
            self.postgres.create_database(self._database)
            self.postgres.use_database(self._database)
        if self._create_extension:
            self.sql("CREATE EXTENSION notify_ext")
            self.sql(f"CREATE ROLE {SENDER_ROLE} LOGIN IN ROLE notify_sender")
        for _ in range(self._initial_senders):
            self.start_sender()
        return self

    def close(self) -> None:
        self._cleanup.close()

    @property
    def emulator(self) -> Emulator:
        """Started on first use."""
        if self._emulator is None:
            programs = build.program("notify-fcm-emulator").parent
            emulator = Emulator(programs, self.folder / "emulator", **self._emulator_options)
            self._emulator = self._cleanup.enter_context(emulator)
        return self._emulator

    @property
    def sender(self) -> Sender:
        """The one started last."""
        return self.senders[-1]

    def start_sender(self, *flags: str, conninfo: str | None = None, **options: Any) -> Sender:
        """Starts one more, in a role that has only notify_sender. `options` are as for Sender."""
        log = self.folder / f"sender-{len(self.senders) + 1}.log"
        conninfo = conninfo or self.postgres.conninfo(SENDER_ROLE)
        sender = Sender(conninfo, self.emulator, log, flags, **options)
        self._cleanup.callback(sender.kill)
        self.senders.append(sender)
        return sender.start()

    def logs(self) -> dict[str, str]:
        return {process.name: process.log() for process in (self.postgres, *self.senders)}

    def sql(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self.postgres.sql(query, *parameters)

    def one(self, query: str, *parameters: object) -> Any:
        return self.postgres.one(query, *parameters)

    def connect(self, user: str = installation.SUPERUSER, autocommit: bool = True) -> Connection:
        """A new session, closed with the stack."""
        connection = self.postgres.connect(user, autocommit=autocommit)
        self._cleanup.callback(connection.close)
        return connection

    def configure(self, **settings: object) -> None:
        """Changes notify_ext settings by their short names, as in configure(enabled=False)."""
        self.postgres.reload({f"notify_ext.{name}": value for name, value in settings.items()})

    def counts(self) -> dict[str, int]:
        """notify_status, without the zeros."""
        return dict(self.sql("SELECT status::text, count FROM notify_status WHERE count > 0"))

    def status(self, notification: int) -> str | None:
        return self.one("SELECT status::text FROM notify_outbox WHERE id = %s", notification)

    def wait_for_status(self, notification: int, status: str, timeout: float = 30) -> None:
        wait_until(
            lambda: self.status(notification) == status,
            lambda: f"{notification} to be {status}; it is {self.status(notification)}",
            timeout,
        )

    def wait_until_drained(self, timeout: float = 30) -> dict[str, int]:
        """Waits until every notification is finished, and returns the counts."""
        wait_until(
            lambda: self.counts().keys().isdisjoint(UNFINISHED),
            lambda: f"the outbox to drain; it has {self.counts()}",
            timeout,
        )
        return self.counts()
