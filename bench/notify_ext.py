"""notify_ext as a contender, run whole: broker, preferences and a cap."""

from collections.abc import Mapping
from typing import Any, Self

from stack import cli
from stack.local import SENDER_ROLE

from .contender import BODY, DATA, POSTGRES_SETTINGS, TITLE, Contender

# Real registration tokens are about 160 characters long.
TOKEN = "repeat(md5(u::text), 5)"


class NotifyExt(Contender):
    def __init__(
        self, *, broker: bool | str, settings: Mapping[str, object], emulator: Mapping[str, Any]
    ) -> None:
        self._stack = cli.make_stack(
            broker,
            "bench",
            settings={**POSTGRES_SETTINGS, **settings, "notify_ext.enabled": False},
            emulator=emulator,
            full_speed=True,
        )

    def __enter__(self) -> Self:
        self._stack.__enter__()
        self.postgres, self.emulator = self._stack.postgres, self._stack.emulator
        # The cap is counted for every notification, but never reached.
        self.postgres.sql("SELECT notify_define_category('orders', daily_cap => 10000)")
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add_users(self, count: int) -> None:
        register = f"notify_register_device(u, {TOKEN}, 'android')"
        prefer = "notify_set_preference(u, 'orders', true)"
        for call, step in ((register, 1), (prefer, 10)):
            users = "generate_series(1, %s::int, %s::int) u"
            self.postgres.sql(f"SELECT count({call}::text) FROM {users}", count, step)

    def record_call(self, user: str, key: str) -> str:
        return f"notify_record({user}, 'orders', {key}, '{TITLE}', '{BODY}', '{DATA}')"

    def set_delivery(self, on: bool) -> None:
        self._stack.configure(enabled=on)

    def recorded(self) -> int:
        return sum(self._stack.counts().values())

    def sent(self) -> int:
        cli.require_sender(self._stack)
        return self._stack.counts().get("SENT", 0)

    def programs(self) -> dict[str, list[int]]:
        kafka = {"broker": [self._stack.kafka.pid]} if self._stack.kafka else {}
        return {"sender": [sender.pid for sender in self._stack.senders], **kafka}

    def backends(self) -> dict[str, list[int]]:
        query = "SELECT pid FROM pg_stat_activity WHERE {} = %s"
        kinds = {
            "worker": ("backend_type", "notify_ext relay"),
            "claim and settle": ("usename", SENDER_ROLE),
        }
        return {
            name: [pid for (pid,) in self.postgres.sql(query.format(column), value)]
            for name, (column, value) in kinds.items()
        }
