"""notify_ext as a contender, run whole: broker, preferences and a cap."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from stack import Kafka, Stack, cli
from stack.local import SENDER_ROLE
from stack.topics import Topics

from . import layout
from .broker import Broker, new_topic_prefix
from .contender import BODY, DATA, POSTGRES_SETTINGS, TITLE, TOKEN, Contender, Processes, numbers

CONTENT = f"'{TITLE}', '{BODY}', '{DATA}'"


def record_call(user: str, key: str, category: str = "orders", arguments: str = CONTENT) -> str:
    return f"notify_record({user}, '{category}', {key}, {arguments})"


@dataclass
class NotifyExt(Contender):
    broker: Broker
    latency_ms: int = 0
    log_arrivals: bool = False
    max_rate: int = 0
    partitions: int | None = None  # None leaves the topics to the relay
    settings: Mapping[str, object] = field(default_factory=dict)

    def start(self, cleanup: contextlib.ExitStack) -> None:
        broker = cleanup.enter_context(self.broker.in_use())
        ours = {"notify_ext.enabled": False, "track_commit_timestamp": self.log_arrivals}
        log = "compact" if self.log_arrivals else "none"
        options = {
            "settings": {**POSTGRES_SETTINGS, **ours, **self.settings},
            "emulator": {"latency_ms": self.latency_ms, "log": log},
            "senders": 0,
        }
        prefix = new_topic_prefix()
        if self.partitions and isinstance(broker, Kafka):
            Topics(broker.address).create(f"{prefix}notification.send", self.partitions)
        self.stack = cleanup.enter_context(
            Stack(broker=broker, topic_prefix=prefix, **options)
            if isinstance(broker, Kafka)
            else cli.make_stack(broker, "bench", **options)
        )
        self.postgres, self.emulator = self.stack.postgres, self.stack.emulator
        self.define_category("orders")
        self.add_sender()

    def add_sender(self) -> None:
        self.stack.start_sender(max_rate=self.max_rate)

    def define_category(self, name: str, *arguments: str) -> None:
        # The cap is counted for every notification, but never reached.
        rest = ", ".join(["daily_cap => 100000000", *arguments])
        self.postgres.sql(f"SELECT notify_define_category('{name}', {rest})")

    def call_each(self, call: str, source: str) -> int:
        """Makes the call for each row of `source`, and counts the results that are not NULL."""
        return self.postgres.one(f"SELECT count({call}) FROM {source}")

    def add_users(self, count: int) -> None:
        layout.add_devices(self.postgres, "u", TOKEN, numbers(count))
        prefer = "notify_set_preference(u, 'orders', true)"
        self.call_each(prefer, f"generate_series(1, {count}, 10) u")

    def record_audience(self, count: int, key: str) -> None:
        self.call_each(record_call("u", f"'{key}'"), numbers(count))

    def record_rounds(
        self, count: int, users: int, category: str, arguments: str = CONTENT
    ) -> None:
        """A backlog that may be larger than the number of users."""
        user, key = f"1 + u % {users}", f"'{category}:' || u / {users}"
        self.call_each(record_call(user, key, category, arguments), numbers(count, 0))

    def set_delivery(self, on: bool) -> None:
        self.stack.configure(enabled=on)

    def statuses(self) -> dict[str, int]:
        cli.require_sender(self.stack)
        return self.stack.counts()

    def finished(self) -> int:
        cli.require_sender(self.stack)
        return self.postgres.one(
            "SELECT coalesce(sum(sent + skipped + dead), 0)::bigint FROM notify_stats"
        )

    def programs(self) -> Processes:
        kafka = {"broker": [self.stack.kafka.pid]} if self.stack.kafka else {}
        return {"sender": [sender.pid for sender in self.stack.senders], **kafka}

    def backends(self) -> Processes:
        query = "SELECT pid FROM pg_stat_activity WHERE {} = %s"
        kinds = {
            "worker": ("backend_type", "notify_ext relay"),
            "claim and settle": ("usename", SENDER_ROLE),
        }
        return {
            name: [pid for (pid,) in self.postgres.sql(query.format(column), value)]
            for name, (column, value) in kinds.items()
        }
