"""The one broker that all the measures share."""

import contextlib
import secrets
from collections.abc import Iterator

from stack import Kafka


class Broker:
    """`choice` is the value of --broker. A private Kafka starts on first use."""

    def __init__(self, choice: bool | str) -> None:
        self.choice = choice
        self.is_cold = choice is True
        self._kafka: Kafka | None = None
        self._users = 0

    @contextlib.contextmanager
    def in_use(self) -> Iterator[Kafka | bool | str]:
        """Gives Stack's `broker`. In between it is frozen, so that it takes no CPU from a peer."""
        if self.choice is not True:
            yield self.choice
            return
        self._kafka = self._kafka or Kafka(full_speed=True).start()
        self._kafka.thaw()
        self._users += 1
        try:
            yield self._kafka
        finally:
            self._users -= 1
            if self._users == 0:
                self._kafka.freeze()

    def close(self) -> None:
        if self._kafka:
            self._kafka.close()


def new_topic_prefix() -> str:
    return f"bench-{secrets.token_hex(3)}."
